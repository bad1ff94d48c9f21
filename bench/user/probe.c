#include "user/probe.h"

#include "diagnosis/investigate.h"
#include "gpu/blas.h"
#include "timing/measure.h"
#include "verify/stream_check.h"

enum { THOROUGH_REPEATS = 20 };

typedef struct bench_top {
    gpu *gpu;
    const loaded_kernel *kernel;
    trial trial;
} bench_top;

/* The stream is idle afterwards, so that a kernel on the wrong stream still finds its inputs. */
static void upload(bench_top *b, const specimen *s) {
    b->trial.problem = s->problem;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        gpu_copy(b->gpu, b->trial.matrices[role].allocation, s->at[role].allocation,
                 s->at[role].floats * sizeof(float));
}

static bool call(void *context, const specimen *s, diagnosis *d) {
    bench_top *b = context;
    const contender *who = &b->kernel->contender;
    upload(b, s);
    const attempt made = gpu_finish_call(b->gpu, who->run(who, b->gpu, &b->trial));
    d->launches = launches_of(b->kernel);
    if (made.outcome == OUTCOME_OK) {
        for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
            gpu_copy(b->gpu, s->at[role].allocation, b->trial.matrices[role].allocation,
                     s->at[role].floats * sizeof(float));
        return true;
    }
    verdict v = {made.outcome};
    explain(&v.detail, "%s", made.reason);
    diagnose_from_verdict(&v, b->gpu->lost, d);
    return false;
}

static void reference(void *context, const specimen *s, double *values, double *magnitudes) {
    bench_top *b = context;
    const size_t bytes = sizeof(double) * s->problem.size.m * s->problem.size.n;
    upload(b, s);
    compute_reference(b->gpu, &b->trial);
    compute_magnitudes(b->gpu, &b->trial);
    gpu_copy(b->gpu, values, b->trial.wide[MATRIX_C], bytes);
    gpu_copy(b->gpu, magnitudes, b->trial.magnitudes, bytes);
}

void diagnose_from_verdict(const verdict *v, bool gpu_is_lost, diagnosis *d) {
    if (v->outcome == OUTCOME_OK) return;
    if (gpu_is_lost)
        diagnose_fault(d, v->detail.text);
    else if (v->outcome == OUTCOME_FAILED)
        diagnose_refusal(d, v->detail.text);
    else
        diagnose(d, is_fault(v->outcome) ? FLAW_UNEXPLAINED : FLAW_NOT_TRIED, 2, "%s",
                 v->detail.text);
}

static void test_stream(gpu *g, const loaded_kernel *k, const problem *p, diagnosis *d) {
    const stopwatch watch = stopwatch_create(g, true, FULL_BUDGET);
    verdict v = {OUTCOME_OK};
    check_stream(g, watch.gate, p, &k->contender, &v);
    stopwatch_destroy(&watch);
    if (v.outcome != OUTCOME_WRONG) {
        diagnose_from_verdict(&v, g->lost, d);
        return;
    }
    diagnose(d, FLAW_STREAM, 0, "it works on a stream of its own, where it cannot be timed");
    d->facts = v.detail;
    explain(&d->advice, "Launch on %s, or make it and yours wait for each other with events.",
            k->declared.takes_stream ? "the stream that the launcher is given"
                                     : "the default stream");
}

diagnosis run_probe(gpu *g, const loaded_kernel *k, const probe *asked) {
    const problem *p = &asked->problem;
    bench_top b = {g, k};
    diagnosis d = {FLAW_NOT_TRIED};
    if (!is_within(&k->declared.remit, p, &d.finding) ||
        !trial_create(&b.trial, p, true, &d.finding))
        return d;

    d.flaw = FLAW_NONE;
    const bool can_investigate = p->routine == ROUTINE_SGEMM && fits_on_host(p);
    if (can_investigate)
        d = investigate(&(subject){call, reference, &b, k->declared.math}, p,
                        asked->thorough ? THOROUGH_REPEATS : 0);
    if (d.flaw == FLAW_NONE && asked->thorough) test_stream(g, k, p, &d);
    if (d.flaw == FLAW_NONE && (!can_investigate || p->input != INPUT_SIGNED)) {
        verdict v;
        b.trial.problem = *p;
        verify(g, &b.trial, &k->contender, 1, &v);
        d.launches = launches_of(k);
        diagnose_from_verdict(&v, g->lost, &d);
    }
    trial_destroy(&b.trial);
    return d;
}
