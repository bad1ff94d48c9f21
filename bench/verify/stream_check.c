/* Work on another stream would escape the timing events, and be timed as almost nothing. */
#include "verify/verify.h"

#include <time.h>

/* A candidate that wraps another, to control what the stream is doing when that is called. */
typedef struct wrapper {
    candidate outer;
    const candidate *inner;
    blocker *held;
} wrapper;

static call_status run_on_idle_stream(const candidate *self, const gpu *g,
                                      const device_operands *d) {
    const wrapper *w = (const wrapper *)self;
    MUST(cudaStreamSynchronize(g->stream));
    return w->inner->run(w->inner, g, d);
}

/* Long enough for work on another stream to get ahead. */
static void release_later(blocker *held) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    held->released = 1;
}

/* Work on another stream runs before C is poisoned, so its result is overwritten. */
static call_status run_behind_poison(const candidate *self, const gpu *g,
                                     const device_operands *d) {
    const wrapper *w = (const wrapper *)self;
    w->held->released = 0;
    MUST(block_stream(w->held, g->stream));
    refill(g, d, MATRIX_C);
    const call_status call = w->inner->run(w->inner, g, d);
    release_later(w->held);
    return call;
}

/* Work that the stream does not wait for overwrites the zeros that are queued after the call. */
static call_status run_before_zeros(const candidate *self, const gpu *g, const device_operands *d) {
    const wrapper *w = (const wrapper *)self;
    w->held->released = 0;
    MUST(block_stream(w->held, g->stream));
    const call_status call = w->inner->run(w->inner, g, d);
    matrix_fill(&d->matrices[MATRIX_C], &(fill_spec){FILL_FORMULA}, g->stream);
    release_later(w->held);
    return call;
}

void check_stream(gpu *g, blocker *held, const problem *like, const candidate *who, verdict *v) {
    const problem p = {like->size, like->row_major, .alpha = 1, .routine = like->routine,
                       .batch = like->batch};
    const formula ones[MATRIX_ROLES] = {{.base = 1}, {.base = 1}};
    const struct {
        call_status (*run)(const candidate *, const gpu *, const device_operands *);
        formula answer;
        const char *fault; /* NULL: being wrong here has nothing to do with streams */
    } ways[] = {
        {run_on_idle_stream, {p.size.k}, NULL},
        {run_behind_poison, {p.size.k}, "its work is not queued on the stream that it was given"},
        {run_before_zeros, {0}, "its work goes on after the stream that it was given has finished"},
    };
    device_operands d;
    verdict found = {OUTCOME_OK};
    if (!device_operands_create(&d, &p, false, &found.detail)) return;
    fill_with_formulas(g, &d, ones);

    for (int i = 0; i < COUNT_OF(ways) && found.outcome == OUTCOME_OK; i++) {
        wrapper w = {*who, who, held};
        w.outer.run = ways[i].run;
        verify_answer(g, &d, &ways[i].answer, &w.outer, 1, &found);
        if (found.outcome != OUTCOME_WRONG || ways[i].fault == NULL) continue;
        v->outcome = OUTCOME_WRONG;
        v->right_on_shape = false;
        explain(&v->detail, "%s", ways[i].fault);
    }
    if (g->lost) *v = found;
    device_operands_destroy(&d);
}
