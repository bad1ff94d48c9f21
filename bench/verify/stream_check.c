#include "verify/stream_check.h"

#include <time.h>

/* A contender around another, which decides what the stream is doing when that one is called. */
typedef struct wrapper {
    contender outer;
    const contender *inner;
    gate *held;
} wrapper;

static attempt run_on_idle_stream(const contender *self, const gpu *g, const trial *t) {
    const wrapper *w = (const wrapper *)self;
    MUST(cudaStreamSynchronize(g->stream));
    return w->inner->run(w->inner, g, t);
}

/* Long enough for work on another stream to get ahead. */
static void release_later(gate *held) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    held->open = 1;
}

/* Work that does not wait gets ahead of the poison, and its result is lost. */
static attempt run_behind_poison(const contender *self, const gpu *g, const trial *t) {
    const wrapper *w = (const wrapper *)self;
    w->held->open = 0;
    MUST(hold_at_gate(w->held, g->stream));
    refill(g, t, MATRIX_C);
    const attempt call = w->inner->run(w->inner, g, t);
    release_later(w->held);
    return call;
}

/* Work that the stream does not wait for lands on top of the zeros. */
static attempt run_before_zeros(const contender *self, const gpu *g, const trial *t) {
    const wrapper *w = (const wrapper *)self;
    w->held->open = 0;
    MUST(hold_at_gate(w->held, g->stream));
    const attempt call = w->inner->run(w->inner, g, t);
    matrix_fill(&t->matrices[MATRIX_C], &(filling){FILL_FORMULA}, g->stream);
    release_later(w->held);
    return call;
}

void check_stream(gpu *g, gate *held, const problem *like, const contender *who, verdict *v) {
    const problem p = {like->size, like->row_major, .alpha = 1, .routine = like->routine,
                       .batch = like->batch};
    const formula ones[MATRIX_ROLES] = {{.base = 1}, {.base = 1}};
    const struct {
        attempt (*run)(const contender *, const gpu *, const trial *);
        formula answer;
        const char *fault; /* NULL: being wrong here has nothing to do with streams */
    } ways[] = {
        {run_on_idle_stream, {p.size.k}, NULL},
        {run_behind_poison, {p.size.k}, "its work is not queued on the stream that it was given"},
        {run_before_zeros, {0}, "its work goes on after the stream that it was given has finished"},
    };
    trial t;
    verdict found = {OUTCOME_OK};
    if (!trial_create(&t, &p, false, &found.detail)) return;
    fill_with_formulas(g, &t, ones);

    for (int i = 0; i < COUNT_OF(ways) && found.outcome == OUTCOME_OK; i++) {
        wrapper w = {*who, who, held};
        w.outer.run = ways[i].run;
        verify_answer(g, &t, &ways[i].answer, &w.outer, 1, &found);
        if (found.outcome != OUTCOME_WRONG || ways[i].fault == NULL) continue;
        v->outcome = OUTCOME_WRONG;
        v->right_on_shape = false;
        explain(&v->detail, "%s", ways[i].fault);
    }
    if (g->lost) *v = found;
    trial_destroy(&t);
}
