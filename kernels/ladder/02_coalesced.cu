// Rung 2: the same kernel, with x and y exchanged.
//
// A warp now lies along a row of C. Its threads all read the same float of A, and 32 consecutive
// floats of B, which the hardware coalesces into one transaction. (A transposed B undoes that; the
// next rung copes.) What remains: two reads from global memory for every FMA (fused multiply-add).
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int BLOCK_X = 32, BLOCK_Y = 8;

__global__ void coalesced(rungs_problem p) {
    const int row = (int)(blockIdx.y * BLOCK_Y + threadIdx.y);
    const int col = (int)(blockIdx.x * BLOCK_X + threadIdx.x);
    if (row >= p.m || col >= p.n) return; // the grid is rounded up to whole blocks

    const Operand a = operand_a(p), b = operand_b(p);
    float sum = 0.0f;
    for (int64_t q = 0; q < p.k; q++) sum = fmaf(*address(a, row, q), *address(b, col, q), sum);
    store(p, row, col, sum);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->n, BLOCK_X), ceil_div(p->m, BLOCK_Y));
    return launch(coalesced, {grid, dim3(BLOCK_X, BLOCK_Y), stream}, *p);
}

} // namespace

RUNGS_KERNEL(coalesced) = {
    .name = "coalesced",
    .idea = "neighbouring threads read neighbouring addresses",
    .math = "fp32",
    .launch = run,
};
