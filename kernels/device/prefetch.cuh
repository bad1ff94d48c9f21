// Prefetching a tile's bias and its part of C into L2 during the main loop, so that the epilogue
// need not wait for them.
#pragma once
#include "device/batch.cuh"
#include "device/fused_epilogue.cuh"

// THREADS consecutive threads call this. Four take a row, which is enough for 128 columns.
template <int THREADS>
__device__ inline void prefetch_c(const rungs_problem &p, int product, int top, int left, int rows,
                                  int cols) {
    if (p.beta == 0.0f && p.bias == nullptr) return;
    const int thread = int(threadIdx.x % THREADS),
              col = min(left + min(thread % 4 * 32, cols - 1), p.n - 1);
    if (p.bias != nullptr && thread < 4) prefetch_l2(p.bias + (product * p.stride_bias + col));
    if (p.beta == 0.0f) return;
    const float *c = c_of(p, product) + col;
#pragma unroll 1
    for (int row = top + thread / 4; row < min(top + rows, p.m); row += THREADS / 4)
        prefetch_l2(&old_c(p, c + row * p.ldc));
}
