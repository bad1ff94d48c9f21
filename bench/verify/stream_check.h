/* Work on another stream would escape the timing events, and be timed as almost nothing. */
#pragma once
#include "gpu/blocking_kernel.h"
#include "verify/verify.h"

/* Makes the verdict wrong if the candidate's work, on a problem of this size and routine, starts
 * before the stream reaches it or ends after the stream has moved on. */
void check_stream(gpu *g, blocker *held, const problem *like, const candidate *who, verdict *v);
