/* The time of rung 9's three kernels. */
#ifndef RUNGS_SPLIT_ESTIMATE_H
#define RUNGS_SPLIT_ESTIMATE_H

#include "cost/cost.h"

RUNGS_EXTERN_C rungs_estimate rungs_estimate_split(const rungs_problem *p, const rungs_gpu *gpu);

#endif
