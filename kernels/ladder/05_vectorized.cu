// Rung 5: the same kernel, moving four floats with each instruction.
//
// Reading a float4 takes one issue slot instead of four, so 64 FMAs need 4 reads, not 16. What
// remains: a block copies, waits, multiplies and waits again, and while it waits for global memory
// it does no arithmetic.
#include "cost/cost.h"
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int TILE = 128, BLOCK_K = 16; // a block computes TILE x TILE outputs
constexpr int THREAD_TILE = 8;          // and a thread 8 x 8 of them
constexpr int ACROSS = TILE / THREAD_TILE, THREADS = ACROSS * ACROSS;

using SharedTile = float[BLOCK_K][TILE + 4]; // padded by a whole float4, so that rows stay aligned

// A thread's part of a tile, on its way from global to shared memory.
constexpr int VECTORS = TILE * BLOCK_K / (4 * THREADS);
struct Loaded {
    float4 vectors[VECTORS];
};

__device__ Position vector_position(const Operand &x, int nth) {
    return slab_position<TILE, BLOCK_K>(x, 4 * (nth * THREADS + threadIdx.x));
}

// A float4 must be aligned to 16 bytes and lie wholly inside the matrix. Failing that, the floats
// are read one by one.
__device__ Loaded load_from_global(const Operand &x, int i0, int64_t k0) {
    const bool whole = rows_aligned(x.data, x.ld) && inside(x, i0 + TILE - 1, k0 + BLOCK_K - 1);
    Loaded loaded;
#pragma unroll
    for (int nth = 0; nth < VECTORS; nth++) {
        const Position at = vector_position(x, nth);
        const int i = i0 + at.i;
        const int64_t q = k0 + at.q;
        const auto one = [&](int step) {
            return x.k_contiguous ? load_or_zero(x, i, q + step) : load_or_zero(x, i + step, q);
        };
        loaded.vectors[nth] =
            whole ? *(const float4 *)address(x, i, q) : float4{one(0), one(1), one(2), one(3)};
    }
    return loaded;
}

__device__ void store_to_shared(SharedTile &tile, const Operand &x, const Loaded &loaded) {
#pragma unroll
    for (int nth = 0; nth < VECTORS; nth++) {
        const auto [i, q] = vector_position(x, nth);
        const float4 vector = loaded.vectors[nth];
        if (x.k_contiguous) {
            tile[q][i] = vector.x;
            tile[q + 1][i] = vector.y;
            tile[q + 2][i] = vector.z;
            tile[q + 3][i] = vector.w;
        } else {
            *(float4 *)&tile[q][i] = vector;
        }
    }
}

// Where a thread's nth row or column lies. They are interleaved with the other threads' in groups
// of four, so that neighbouring threads read neighbouring float4s.
__device__ int interleaved(int thread, int nth) {
    return (nth / 4 * ACROSS + thread) * 4 + nth % 4;
}

__global__ __launch_bounds__(THREADS) void vectorized(rungs_problem p) {
    __shared__ __align__(16) SharedTile a_tile, b_tile;

    const Operand a = operand_a(p), b = operand_b(p);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    const int y = (int)threadIdx.x / ACROSS, x = (int)threadIdx.x % ACROSS;

    float acc[THREAD_TILE][THREAD_TILE] = {};
    for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K) {
        // All the reads start before any is used, so that their waits overlap.
        const Loaded of_a = load_from_global(a, row0, k0), of_b = load_from_global(b, col0, k0);
        store_to_shared(a_tile, a, of_a);
        store_to_shared(b_tile, b, of_b);
        __syncthreads();
#pragma unroll
        for (int q = 0; q < BLOCK_K; q++) {
            alignas(16) float a_fragment[THREAD_TILE], b_fragment[THREAD_TILE];
#pragma unroll
            for (int i = 0; i < THREAD_TILE; i += 4) {
                *(float4 *)&a_fragment[i] = *(const float4 *)&a_tile[q][interleaved(y, i)];
                *(float4 *)&b_fragment[i] = *(const float4 *)&b_tile[q][interleaved(x, i)];
            }
#pragma unroll
            for (int i = 0; i < THREAD_TILE; i++)
#pragma unroll
                for (int j = 0; j < THREAD_TILE; j++)
                    acc[i][j] = fmaf(a_fragment[i], b_fragment[j], acc[i][j]);
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < THREAD_TILE; i++)
#pragma unroll
        for (int j = 0; j < THREAD_TILE; j++)
            store(p, row0 + interleaved(y, i), col0 + interleaved(x, j), acc[i][j]);
}

rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, bool /*may_use_workspace*/) {
    return rungs_estimate_tiles(p, gpu, TILE, TILE, 0.6);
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
    .estimate = estimate,
    .launch = run,
};
