/* The time of the split's kernels: packing, the product, any reduction, and repair. */
#pragma once
#include "cost/cost.h"

enum { RUNGS_SPLIT_FMAS = 3 }; /* for each product: high x high, high x low and low x high */

/* These size the workspace. workspace.cuh says what they are. */
enum { RUNGS_SPLIT_TILE = 128, RUNGS_SPLIT_BLOCK_K = 32, RUNGS_SPLIT_ATOM_ROWS = 8 };

/* A slice's sums are added in one chain of FP32 roundings. This limit on its k keeps that short. */
enum { RUNGS_SPLIT_LONGEST_SLICE = 16384 };

RUNGS_EXTERN_C rungs_estimator rungs_estimate_split_mma;
RUNGS_EXTERN_C rungs_estimator rungs_estimate_split_fp16;
