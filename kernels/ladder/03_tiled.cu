// Rung 3: share what is read.
//
// A block's 32 x 32 outputs all need the same 32 rows of A and 32 columns of B. So it copies a tile
// of each to shared memory, one float a thread, and every float copied is used 32 times. What
// remains: two reads from shared memory for every FMA.
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int TILE = 32, THREADS = TILE * TILE;

__global__ __launch_bounds__(THREADS) void tiled(rungs_problem p) {
    // A warp reads along a row of each. A's padding keeps its rows aligned, so that the compiler
    // can read four k at once; B's spreads a transposing copy over all 32 banks.
    __shared__ __align__(16) float a_tile[TILE][TILE + 4]; // [row][k]
    __shared__ float b_tile[TILE][TILE + 1];               // [k][column]

    const Operand a = operand_a(p), b = operand_b(p);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    const int row = (int)threadIdx.x / TILE, col = (int)threadIdx.x % TILE;
    const Position in_a = slab_position<TILE, TILE>(a, threadIdx.x);
    const Position in_b = slab_position<TILE, TILE>(b, threadIdx.x);

    // Threads beyond C's edge may not leave early: they help to copy, and barriers wait for them.
    float sum = 0.0f;
    for (int64_t k0 = 0; k0 < p.k; k0 += TILE) {
        a_tile[in_a.i][in_a.q] = load_or_zero(a, row0 + in_a.i, k0 + in_a.q);
        b_tile[in_b.q][in_b.i] = load_or_zero(b, col0 + in_b.i, k0 + in_b.q);
        __syncthreads(); // the tiles are complete
#pragma unroll
        for (int q = 0; q < TILE; q++) sum = fmaf(a_tile[row][q], b_tile[q][col], sum);
        __syncthreads(); // everyone has finished with them
    }
    store(p, row0 + row, col0 + col, sum);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->n, TILE), ceil_div(p->m, TILE));
    return launch(tiled, {grid, THREADS, stream}, *p);
}

} // namespace

RUNGS_KERNEL(tiled) = {
    .name = "tiled",
    .idea = "a block shares tiles of A and B in shared memory",
    .math = "fp32",
    .launch = run,
};
