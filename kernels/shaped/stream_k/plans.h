/* What the kernel and its estimate share. */
#ifndef RUNGS_STREAM_K_PLANS_H
#define RUNGS_STREAM_K_PLANS_H

#include "cost/cost.h"

enum { STREAM_K_TILE = 128 };

RUNGS_EXTERN_C rungs_estimator rungs_estimate_stream_k;

#endif
