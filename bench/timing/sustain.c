#include "timing/sustain.h"

#include <math.h>
#include <nvtx3/nvToolsExt.h>

/* The host waits after each batch, which bounds the queue and lets Ctrl-C through. A batch is long
 * enough for that pause to be about 1% of the time. */
static const double BATCH_US = 25000;
enum { MOST_CALLS = 1000 };

/* Each call multiplies C by beta, and only a new batch fills it again. */
enum { MOST_BINADES_OF_GROWTH = 40 };

int batch_size(double call_us, float beta) {
    double calls = fmin(BATCH_US / call_us, MOST_CALLS);
    if (fabsf(beta) > 1) calls = fmin(calls, MOST_BINADES_OF_GROWTH / log2(fabs((double)beta)));
    return (int)fmax(calls, 1);
}

static call_status run_batch(gpu *g, const stopwatch *watch, const device_operands *d,
                             const candidate *who, int calls, double *call_us) {
    if (d->problem.beta != 0) refill(g, d, MATRIX_C);
    MUST(cudaEventRecord(watch->start, g->stream));
    call_status call = {OUTCOME_OK};
    for (int i = 0; i < calls && call.outcome == OUTCOME_OK; i++) call = who->run(who, g, d);
    call = stopwatch_stop(g, watch, call, call_us);
    *call_us /= calls;
    return call;
}

/* The latest batches, a sample each. */
typedef struct late_samples {
    double us[MAX_SAMPLES], mhz[MAX_SAMPLES];
    int count;
} late_samples;

static call_status keep_busy(gpu *g, const stopwatch *watch, const device_operands *d,
                             const candidate *who, double seconds, late_samples *late) {
    nvtxRangePushA(who->name);
    const double start = seconds_now();
    double elapsed = 0, call_us = INFINITY;
    call_status batch;
    int taken = 0;
    do {
        batch = run_batch(g, watch, d, who, batch_size(call_us, d->problem.beta), &call_us);
        if (elapsed < seconds / 2)
            taken = 0; /* it began early, and counts only if it is the last */
        late->us[taken % MAX_SAMPLES] = call_us;
        late->mhz[taken % MAX_SAMPLES] = watch->blocker->sm_mhz;
        taken++;
        elapsed = seconds_now() - start;
    } while (batch.outcome == OUTCOME_OK && elapsed < seconds && !interrupted());
    late->count = taken < MAX_SAMPLES ? taken : MAX_SAMPLES;
    nvtxRangePop();
    return batch;
}

call_status measure_sustained(gpu *g, const stopwatch *watch, const device_operands *d,
                              const candidate *who, double seconds, timing *result) {
    late_samples kernel, reference;
    nvtxRangePushA("time");
    call_status calls = keep_busy(g, watch, d, who, seconds, &kernel);
    if (calls.outcome == OUTCOME_OK) {
        calls = keep_busy(g, watch, d, &baseline, seconds, &reference);
        *result =
            (timing){summarise(kernel.us, kernel.count), summarise(reference.us, reference.count),
                     summarise(kernel.mhz, kernel.count).median, kernel.count, false};
    }
    nvtxRangePop();
    return calls;
}
