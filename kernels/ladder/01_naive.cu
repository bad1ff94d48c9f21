// Rung 1: a thread for each element of C, on a 2D grid.
//
// The 32 threads of a warp have consecutive threadIdx.x. Here that picks the row, so at each step
// they read 32 floats of A that lie a whole row apart: 32 memory transactions for one instruction.
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int BLOCK_X = 32, BLOCK_Y = 8;

__global__ void naive(rungs_problem p) {
    const int row = (int)(blockIdx.x * BLOCK_X + threadIdx.x);
    const int col = (int)(blockIdx.y * BLOCK_Y + threadIdx.y);
    if (row >= p.m || col >= p.n) return; // the grid is rounded up to whole blocks

    const Operand a = operand_a(p), b = operand_b(p);
    float sum = 0.0f;
    for (int64_t q = 0; q < p.k; q++) sum = fmaf(*address(a, row, q), *address(b, col, q), sum);
    store(p, row, col, sum);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->m, BLOCK_X), ceil_div(p->n, BLOCK_Y));
    return launch(naive, {grid, dim3(BLOCK_X, BLOCK_Y), stream}, *p);
}

} // namespace

RUNGS_KERNEL(naive) = {
    .name = "naive",
    .idea = "a thread for each element of C",
    .math = "fp32",
    .launch = run,
};
