/* Timing under seconds of unbroken load, in which a GPU may lower its clock. */
#pragma once
#include "timing/measure.h"

enum { SUSTAINED_SECONDS = 2 };

/* Calls the candidate back to back for `seconds`, and then the baseline. The figures are from the
 * second half of each run. */
call_status measure_sustained(gpu *g, const stopwatch *watch, const device_operands *d,
                              const candidate *who, double seconds, timing *result);

/* How many calls to queue at once, if each takes `call_us`: at least one. */
int batch_size(double call_us, float beta);
