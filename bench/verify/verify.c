#include "verify/verify.h"

#include <inttypes.h>
#include <math.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

#include "gpu/blas.h"

/* One set of inputs, and what is asked of the results. */
typedef struct check {
    const char *name;
    enum { DEMAND_EQUAL, DEMAND_BOUND, DEMAND_BOUND_AND_RMS } demand;
    const formula *answer; /* NULL: the FP64 reference */
} check;

/* What one run left behind. */
typedef struct evidence {
    comparison c;
    counter checksums[2]; /* of A and of B */
    counter of_epilogue;  /* its C and its bias */
} evidence;
_Static_assert(sizeof(evidence) <= SCRATCH_BYTES, "evidence is gathered in the scratch memory");

static const findings NOTHING_FOUND = {NULL, NAN, NAN, NAN};

/* With no expectation, only the checksums. */
static evidence gather(const gpu *g, const device_operands *d, const expectation *expected) {
    evidence *on_gpu = g->scratch, found;
    MUST(cudaMemsetAsync(on_gpu, 0, sizeof found, g->stream));
    if (expected != NULL)
        MUST(matrix_compare(&d->matrices[MATRIX_C], expected, &on_gpu->c, g->stream));
    for (matrix_role role = MATRIX_A; role <= MATRIX_B; role++)
        MUST(matrix_checksum(&d->matrices[role], &on_gpu->checksums[role], g->stream));
    for (const matrix *x = d->epilogue_inputs; x < d->epilogue_inputs + EPILOGUE_INPUTS; x++)
        if (x->data != NULL) MUST(matrix_checksum(x, &on_gpu->of_epilogue, g->stream));
    gpu_copy(g, &found, on_gpu, sizeof found);
    return found;
}

static char operand_name(const problem *p, matrix_role role) {
    if (p->routine == ROUTINE_SGEMV) return "Axy"[role];
    return (p->epilogue != EPILOGUE_NONE ? "ABD" : "ABC")[role];
}

static message output_name(const device_operands *d, position at) {
    const storage *s = &d->matrices[MATRIX_C].stored;
    const int64_t row = row_at(s, at), col = col_at(s, at);
    if (d->problem.routine == ROUTINE_SGEMV) return message_of("y(%" PRId64 ")", row);
    const char name = operand_name(&d->problem, MATRIX_C);
    if (d->problem.routine == ROUTINE_BATCHED)
        return message_of("%c[%" PRId64 "](%" PRId64 ", %" PRId64 ")", name, at.matrix, row, col);
    return message_of("%c(%" PRId64 ", %" PRId64 ")", name, row, col);
}

static bool explain_first_outside(const gpu *g, const device_operands *d, const check *c,
                                  const comparison *found, message *why) {
    const matrix *x = &d->matrices[MATRIX_C];
    const int64_t index = (int64_t)~found->first_outside;
    const position at = locate(x, index);
    float got = 0;
    double want = 0;
    gpu_copy(g, &got, x->allocation + index, sizeof got);
    if (c->answer != NULL)
        want = formula_at(c->answer, &x->stored, at);
    else
        gpu_copy(g, &want, d->wide[MATRIX_C] + dense_index(&x->stored, at), sizeof want);
    return explain(
        why, "%s: %llu of %llu elements are wrong; the first, %s, is %.9g and should be %.9g",
        c->name, found->outside_bound, found->compared, output_name(d, at).text, got, want);
}

static double relative_error(const comparison *found) {
    if (found->finite > 0 && found->squared_error == 0) return 0; /* even if C is all zeros */
    return sqrt(found->squared_error / found->squared_expected);
}

static double worst_error(const comparison *found) {
    const union {
        uint32_t bits;
        float units;
    } worst = {(uint32_t)found->worst_error};
    return found->finite > 0 ? worst.units : NAN;
}

static double share_recomputed(const gpu *g, const problem *p) {
    uint64_t outputs = 0;
    gpu_copy(g, &outputs, g->recomputed, sizeof outputs);
    return (double)outputs / p->size.m / p->size.n / problem_batch(p);
}

static void note_findings(const gpu *g, const device_operands *d, const check *c,
                          const candidate *who, const comparison *found, findings *f) {
    const bool in_library = who->kind != RUNGS_KIND_NONE;
    f->chosen = in_library ? rungs_last_kernel(g->rungs) : NULL;
    snprintf(f->plan, sizeof f->plan, "%s", in_library ? rungs_last_plan(g->rungs) : "");
    if (c->demand == DEMAND_EQUAL) return;
    f->math = f->chosen != NULL ? rungs_last_math(g->rungs) : who->math;
    f->rms_error = relative_error(found);
    f->worst_error = worst_error(found);
    f->recomputed = has_guard(f->math) ? share_recomputed(g, &d->problem) : NAN;
}

/* Checks what a candidate has just left in the matrices, and restores any input that it spoiled. */
static bool is_right(const gpu *g, const device_operands *d, const check *c, const evidence *before,
                     const candidate *who, verdict *v) {
    const char *math = who->math;
    problem asked = d->problem;
    asked.approximates_tanh = is_cublas(who);
    expectation expected = {0};
    if (c->answer != NULL)
        expected.formula = *c->answer;
    else
        expected.values = d->wide[MATRIX_C];
    if (c->demand != DEMAND_EQUAL) {
        expected.magnitudes = d->magnitudes;
        expected.bound = element_bound(math, &asked);
    }

    const evidence after = gather(g, d, &expected);
    const comparison *found = &after.c;
    note_findings(g, d, c, who, found, &v->found);

    for (matrix_role role = MATRIX_A; role <= MATRIX_B; role++) {
        if (after.checksums[role] == before->checksums[role]) continue;
        refill(g, d, MATRIX_A);
        refill(g, d, MATRIX_B);
        return explain(&v->detail, "%s: wrote to %c or the guard band around it", c->name,
                       operand_name(&d->problem, role));
    }
    if (after.of_epilogue != before->of_epilogue) {
        refill_epilogue_inputs(g, d);
        return explain(&v->detail, "%s: wrote to C, the bias or a guard band around them", c->name);
    }
    if (found->guards_changed > 0)
        return explain(&v->detail,
                       "%s: wrote %llu floats outside %c, in its padding or guard bands", c->name,
                       found->guards_changed, operand_name(&d->problem, MATRIX_C));
    if (found->outside_bound > 0) return explain_first_outside(g, d, c, found, &v->detail);
    if (found->compared == 0)
        explain(&v->detail, "every sum may overflow on this input, so none was compared");
    if (c->demand != DEMAND_BOUND_AND_RMS || found->finite == 0) return true;
    const double excess =
        sqrt(found->squared_error / (double)found->finite) / rms_limit(math, &asked);
    if (excess <= 1) return true;
    return explain(
        &v->detail,
        "%s: the RMS error is %.3g times what %s allows, as if computed in lower precision",
        c->name, excess, math);
}

/* Only a verified call counts what it recomputes, so a timed one pays nothing for that. */
static call_status call_and_count(gpu *g, const device_operands *d, const candidate *who) {
    MUST(cudaMemsetAsync(g->recomputed, 0, sizeof *g->recomputed, g->stream));
    MUST(rungs_count_recomputed(g->rungs, g->recomputed));
    nvtxRangePushA(who->name);
    const call_status call = gpu_finish_call(g, who->run(who, g, d));
    nvtxRangePop();
    MUST(rungs_count_recomputed(g->rungs, NULL));
    return call;
}

static void run_check(gpu *g, const device_operands *d, const check *c, const candidate *candidates,
                      int count, verdict *verdicts) {
    nvtxRangePushA(c->name);
    const evidence before = gather(g, d, NULL);
    for (int i = 0; i < count && !g->lost && !interrupted(); i++) {
        const candidate *who = &candidates[i];
        verdict *v = &verdicts[i];
        if (v->outcome != OUTCOME_OK) continue;
        refill(g, d, MATRIX_C);
        const call_status call = call_and_count(g, d, who);
        if (call.outcome != OUTCOME_OK) {
            v->outcome = call.outcome;
            explain(&v->detail, "%s: %s", c->name, call.reason);
        } else if (!is_right(g, d, c, &before, who, v)) {
            v->outcome = OUTCOME_WRONG;
        }
    }
    nvtxRangePop();
}

static void begin(const device_operands *d, const candidate *candidates, int count,
                  verdict *verdicts) {
    nvtxRangePushA("verify");
    for (int i = 0; i < count; i++) {
        const candidate *who = &candidates[i];
        const char *reason = who->unsupported != NULL ? who->unsupported(who, &d->problem) : NULL;
        verdicts[i] =
            (verdict){reason != NULL ? OUTCOME_UNSUPPORTED : OUTCOME_OK, .found = NOTHING_FOUND};
        if (reason != NULL) explain(&verdicts[i].detail, "%s", reason);
    }
}

/* A verification that was cut short passes no candidate. */
static void end(const gpu *g, int count, verdict *verdicts) {
    nvtxRangePop();
    if (!g->lost && !interrupted()) return;
    const message why =
        g->lost ? (message){"another kernel faulted first"} : (message){"interrupted"};
    for (int i = 0; i < count; i++)
        if (verdicts[i].outcome == OUTCOME_OK) skip_all(&why, 1, &verdicts[i]);
}

static void check_chosen_input(gpu *g, device_operands *d, const candidate *candidates, int count,
                               verdict *verdicts) {
    for (int i = 0; i < count; i++) {
        findings *f = &verdicts[i].found;
        f->math = NULL;
        f->rms_error = f->worst_error = f->recomputed = NAN;
    }
    if (g->lost) return;
    fill_from_distribution(g, d, d->problem.input);
    compute_reference(g, d, true);
    run_check(g, d, &(check){"chosen input", DEMAND_BOUND}, candidates, count, verdicts);
}

void verify(gpu *g, device_operands *d, const candidate *candidates, int count, verdict *verdicts) {
    begin(d, candidates, count, verdicts);
    const problem given = d->problem;
    d->problem = exact_problem(&given);
    fill_with_integers(g, d);
    compute_reference(g, d, false);
    run_check(g, d, &(check){"exact integers", DEMAND_EQUAL}, candidates, count, verdicts);
    d->problem.epilogue = given.epilogue;
    if (!g->lost) {
        fill_from_distribution(g, d, INPUT_SIGNED);
        compute_reference(g, d, true);
        run_check(g, d, &(check){"random input", DEMAND_BOUND_AND_RMS}, candidates, count,
                  verdicts);
    }
    for (int i = 0; i < count; i++) verdicts[i].right_on_shape = verdicts[i].outcome == OUTCOME_OK;
    /* Only now the user's alpha and beta, which could drown the product or overflow it. */
    const bool same_scalars = d->problem.alpha == given.alpha && d->problem.beta == given.beta;
    d->problem = given;
    if (given.input != INPUT_SIGNED || !same_scalars)
        check_chosen_input(g, d, candidates, count, verdicts);
    end(g, count, verdicts);
}

void verify_next_input(gpu *g, device_operands *d, input_distribution input,
                       const candidate *candidates, int count, verdict *verdicts) {
    nvtxRangePushA("verify");
    for (int i = 0; i < count; i++)
        if (verdicts[i].right_on_shape) verdicts[i] = (verdict){OUTCOME_OK, .right_on_shape = true};
    d->problem.input = input;
    check_chosen_input(g, d, candidates, count, verdicts);
    end(g, count, verdicts);
}

void verify_again(gpu *g, const device_operands *d, const candidate *who, verdict *v) {
    run_check(g, d, &(check){"after being timed", DEMAND_BOUND}, who, 1, v);
    if (v->outcome != OUTCOME_OK) v->right_on_shape = false;
}

void verify_on_new_input(gpu *g, device_operands *d, const candidate *who, verdict *v) {
    if (v->outcome != OUTCOME_OK) return;
    const problem given = d->problem;
    d->problem = exact_problem(&given);
    d->problem.seed = ~given.seed;
    fill_with_integers(g, d);
    compute_reference(g, d, false);
    run_check(g, d, &(check){"new input after being timed", DEMAND_EQUAL}, who, 1, v);
    if (v->outcome != OUTCOME_OK) v->right_on_shape = false;
    d->problem = given;
}

void verify_answer(gpu *g, const device_operands *d, const formula *answer,
                   const candidate *candidates, int count, verdict *verdicts) {
    begin(d, candidates, count, verdicts);
    run_check(g, d, &(check){"known answer", DEMAND_EQUAL, answer}, candidates, count, verdicts);
    end(g, count, verdicts);
}

void skip_all(const message *why, int count, verdict *verdicts) {
    for (int i = 0; i < count; i++)
        verdicts[i] = (verdict){OUTCOME_SKIPPED, .found = NOTHING_FOUND, .detail = *why};
}
