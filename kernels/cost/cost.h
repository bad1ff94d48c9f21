/* The cost model: how long each kernel would take, and with what plan. It is plain arithmetic on
 * the problem and the GPU's properties, and needs no GPU. docs/choice.md explains it. */
#ifndef RUNGS_COST_H
#define RUNGS_COST_H

#include "rungs_kernel.h"

/* For a table that both a kernel's templates and its estimate read. */
#ifdef __cplusplus
#define RUNGS_TABLE constexpr
#else
#define RUNGS_TABLE static const
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum { RUNGS_MOST_CLUSTER = 8 }; /* blocks: the largest size that CUDA calls portable */
enum { SHORT_K_BLOCK_M = 32, SHORT_K_BLOCK_N = 128, SHORT_K_BLOCK_K = 16 };
enum { SHORT_K_BLOCKS_PER_SM = 5 }; /* blocks on a multiprocessor */
enum { MATRIX_VECTOR_THREADS = 256, MATRIX_VECTOR_LOADS = 8 };

/* Slices start on a multiple of 32 k, so that those of an aligned matrix start on a cache line. */
static inline int64_t rungs_slice_k(int64_t k, int slices) {
    return ((k + slices - 1) / slices + 31) / 32 * 32;
}

/* The share of the peak that rung 8's largest tiles reach, and so stream-k's. */
#define RUNGS_FP64_SPEED 0.93

/* A rung whose multiprocessors take tile after tile. Its speed is a share of their FP32 peak. */
rungs_estimate rungs_estimate_tiles(const rungs_problem *p, const rungs_gpu *gpu, int rows,
                                    int cols, double speed);

/* Rung 9, which itself judges whether its workspace is reasonable. */
rungs_estimate rungs_estimate_split(const rungs_problem *p, const rungs_gpu *gpu);

rungs_estimator rungs_estimate_stream_k, rungs_estimate_sliced, rungs_estimate_matrix_vector,
    rungs_estimate_medium_k, rungs_estimate_short_k;

#ifdef __cplusplus
}
#endif
#endif
