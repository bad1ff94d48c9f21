/* The sweep. For each problem: verify every kernel, then time those that were right. */
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <time.h>

#include "commands.h"
#include "display.h"
#include "output.h"
#include "stream_check.h"

typedef struct sweep {
    gpu *gpu;
    contender entrants[1 + MAX_CONTENDERS]; /* the baseline, then the kernels */
    int entrant_count, problem_count;
    stopwatch watch;
    run_facts facts;
    output out;
    row *rows; /* as many as have reached the output */
    message write_error;
    bool any_fault;
} sweep;

static bool must_stop(const sweep *s) {
    return interrupted() || s->write_error.text[0] != '\0';
}

static void record(sweep *s, const row *r) {
    s->any_fault |= is_fault(r->verdict.outcome);
    s->rows[s->out.rows] = *r;
    output_row(&s->out, &s->facts, r, &s->write_error);
}

/* No speedup can be fair without a right baseline. */
static void require_baseline(sweep *s, verdict *verdicts) {
    if (!is_fault(verdicts[0].outcome)) return;
    s->any_fault = true;
    message why;
    explain(&why, "the baseline's outcome was %s (%.300s)", outcome_name(verdicts[0].outcome),
            verdicts[0].detail.text);
    for (int i = 1; i < s->entrant_count; i++)
        if (!is_fault(verdicts[i].outcome)) skip_all(&why, 1, &verdicts[i]);
}

static void time_row(sweep *s, const trial *t, row *r) {
    if (s->gpu->lost) {
        skip_all(&(message){"another kernel faulted first"}, 1, &r->verdict);
        return;
    }
    const char *failure = measure(s->gpu, &s->watch, t, r->who, &r->timing);
    if (failure == NULL) {
        verify_again(s->gpu, t, r->who, &r->verdict);
        return;
    }
    r->verdict.outcome = OUTCOME_FAILED;
    explain(&r->verdict.detail, "while being timed: %s", failure);
}

static void run_problem(sweep *s, const problem *p, int index) {
    const message title = problem_title(p);
    nvtxRangePushA(title.text);
    show_progress(index, s->problem_count, title.text, "verifying");
    verdict verdicts[1 + MAX_CONTENDERS];
    trial t;
    message why;
    const bool fits = trial_create(&t, p, true, &why);
    if (fits)
        verify(s->gpu, &t, s->entrants, s->entrant_count, verdicts);
    else
        skip_all(&why, s->entrant_count, verdicts);
    require_baseline(s, verdicts);

    for (int i = 1; i < s->entrant_count && !must_stop(s); i++) {
        row r = {&s->entrants[i], *p, verdicts[i], verdicts[0].rms_error};
        show_progress(index, s->problem_count, title.text, r.who->name);
        const bool ran = r.verdict.outcome == OUTCOME_OK || r.verdict.outcome == OUTCOME_WRONG;
        if (ran && !s->gpu->lost) check_stream(s->gpu, s->watch.gate, r.who, &r.verdict);
        if (r.verdict.outcome == OUTCOME_OK) time_row(s, &t, &r);
        if (!interrupted()) record(s, &r);
    }
    if (fits) trial_destroy(&t);
    nvtxRangePop();
}

static int report(const sweep *s) {
    clear_progress();
    print_table(&s->facts, s->rows, s->out.rows);
    if (s->out.rows > 0)
        printf("Wrote %d row%s to %s\n", s->out.rows, s->out.rows == 1 ? "" : "s", s->out.path);
    if (s->write_error.text[0] != '\0') {
        complain("%s", s->write_error.text);
        return EXIT_USAGE;
    }
    if (s->gpu->lost)
        complain("a kernel faulted, and CUDA cannot go on after that; leave it out with --kernels");
    if (s->any_fault) complain("at least one kernel was wrong or failed, and has no speed figure");
    if (interrupted()) return EXIT_INTERRUPTED;
    return s->any_fault ? EXIT_WRONG : EXIT_OK;
}

int command_sweep(gpu *g, const options *chosen, const contender_list *kernels) {
    sweep s = {.gpu = g,
               .entrants = {baseline},
               .entrant_count = 1,
               .problem_count = problem_count(chosen)};
    for (int i = 0; i < kernels->count; i++) s.entrants[s.entrant_count++] = kernels->at[i];
    s.facts = (run_facts){g->name, installed_versions(), chosen->warm_cache};
    const time_t now = time(NULL);
    strftime(s.facts.started, sizeof s.facts.started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));

    if (!output_open(&s.out, chosen->out, &s.write_error)) return report(&s);
    s.watch = stopwatch_create(g, chosen->warm_cache);
    s.rows = allocate_array((size_t)s.problem_count * kernels->count, sizeof *s.rows);
    for (int i = 0; i < s.problem_count && !must_stop(&s) && !g->lost; i++) {
        const problem p = problem_at(chosen, i);
        run_problem(&s, &p, i);
    }
    output_close(&s.out);
    stopwatch_destroy(&s.watch);
    const int code = report(&s);
    free(s.rows);
    return code;
}
