/* What the kernel and its estimate share. */
#pragma once
#include "cost/cost.h"

enum {
    SHORT_K_BLOCK_M = 32,
    SHORT_K_BLOCK_N = 128,
    SHORT_K_BLOCK_K = 16,
    SHORT_K_BLOCKS_PER_SM = 5
};

RUNGS_EXTERN_C rungs_estimator rungs_estimate_short_k;
