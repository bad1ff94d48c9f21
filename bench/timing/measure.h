/* Timing a candidate against the baseline. */
#pragma once
#include "core/stats.h"
#include "gpu/blocking_kernel.h"
#include "gpu/candidate.h"

typedef struct stopwatch {
    cudaEvent_t start, stop;
    blocker *blocker;
    void *flush; /* overwritten to empty L2; NULL leaves the cache warm */
    size_t flush_bytes;
    time_budget budget;
} stopwatch;

typedef struct timing {
    summary kernel_us, baseline_us;
    double sm_mhz;
    int samples;  /* of the kernel */
    bool blocked; /* whether the stream was; if not, launch time may be included */
} timing;

stopwatch stopwatch_create(const gpu *g, bool warm_cache, time_budget budget);
void stopwatch_destroy(const stopwatch *watch);

/* Call this after queueing work behind `start`. It releases the stream and waits. On success it
 * gives the elapsed time, and leaves the SM clock in the blocker. */
call_status stopwatch_stop(gpu *g, const stopwatch *watch, call_status call, double *us);

/* Times the product on the operands as they are, one call at a time. */
call_status measure(gpu *g, const stopwatch *watch, const device_operands *d, const candidate *who,
                    timing *result);
