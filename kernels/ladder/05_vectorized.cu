// Rung 5: the same kernel, moving four floats an instruction.
//
// Reading a float4 costs one turn instead of four, so 64 multiply-adds need 4 reads, not 16. What
// remains: a block copies, waits, multiplies and waits again, and while it waits for global memory
// it does no arithmetic.
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int TILE = 128, DEPTH = 16; // a block's outputs a side, and its step along k
constexpr int SUMS = 8;               // a thread's outputs a side
constexpr int ACROSS = TILE / SUMS, THREADS = ACROSS * ACROSS;

using Slab = float[DEPTH][TILE + 4]; // padded by a whole float4, so that rows stay aligned

// Four floats that are consecutive in memory. One access must be aligned to 16 bytes and lie wholly
// inside the matrix; failing that, they are read one by one.
__device__ float4 load4_or_zero(const Operand &x, int i, int64_t q) {
    const int di = x.k_contiguous ? 0 : 1, dq = 1 - di;
    if (rows_aligned(x.data, x.ld) && inside(x, i + 3 * di, q + (3 * dq)))
        return *(const float4 *)address(x, i, q);
    return {load_or_zero(x, i, q), load_or_zero(x, i + di, q + dq),
            load_or_zero(x, i + 2 * di, q + (2 * dq)), load_or_zero(x, i + 3 * di, q + (3 * dq))};
}

__device__ void copy_slab(Slab &slab, const Operand &x, int i0, int64_t q0) {
#pragma unroll
    for (int first = 0; first < TILE * DEPTH; first += 4 * THREADS) {
        const auto [i, q] = slab_position<TILE, DEPTH>(x, first + 4 * threadIdx.x);
        const float4 four = load4_or_zero(x, i0 + i, q0 + q);
        if (x.k_contiguous) {
            slab[q][i] = four.x;
            slab[q + 1][i] = four.y;
            slab[q + 2][i] = four.z;
            slab[q + 3][i] = four.w;
        } else {
            *(float4 *)&slab[q][i] = four;
        }
    }
}

// Where a thread's nth row or column lies. They are interleaved with the other threads' in runs of
// four, so that neighbouring threads read neighbouring float4s.
__device__ int spread(int thread, int nth) {
    return (nth / 4 * ACROSS + thread) * 4 + nth % 4;
}

__global__ __launch_bounds__(THREADS) void vectorized(rungs_problem p) {
    __shared__ __align__(16) Slab a_slab, b_slab;

    const Operand a = operand_a(p), b = operand_b(p);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    const int y = (int)threadIdx.x / ACROSS, x = (int)threadIdx.x % ACROSS;

    float sums[SUMS][SUMS] = {};
    for (int64_t q0 = 0; q0 < p.k; q0 += DEPTH) {
        copy_slab(a_slab, a, row0, q0);
        copy_slab(b_slab, b, col0, q0);
        __syncthreads();
#pragma unroll
        for (int q = 0; q < DEPTH; q++) {
            alignas(16) float from_a[SUMS], from_b[SUMS];
#pragma unroll
            for (int i = 0; i < SUMS; i += 4) {
                *(float4 *)&from_a[i] = *(const float4 *)&a_slab[q][spread(y, i)];
                *(float4 *)&from_b[i] = *(const float4 *)&b_slab[q][spread(x, i)];
            }
#pragma unroll
            for (int i = 0; i < SUMS; i++)
#pragma unroll
                for (int j = 0; j < SUMS; j++) sums[i][j] = fmaf(from_a[i], from_b[j], sums[i][j]);
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < SUMS; i++)
#pragma unroll
        for (int j = 0; j < SUMS; j++)
            store(p, row0 + spread(y, i), col0 + spread(x, j), sums[i][j]);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->n, TILE), ceil_div(p->m, TILE));
    return launch(vectorized, {grid, THREADS, stream}, *p);
}

} // namespace

RUNGS_KERNEL(vectorized) = {
    .name = "vectorized",
    .idea = "loads move four floats at a time",
    .math = "fp32",
    .launch = run,
};
