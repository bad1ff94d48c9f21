// For a k so short that much of the time goes on writing C. It runs on any GPU.
//
// The persistent kernels multiply whole steps of 32 k, and their one block on an SM writes nothing
// while it waits for its operands. This is rung 4 cut down: it multiplies only the k that exist,
// and its blocks are small, so that some are always writing.
#include "device/elements.cuh"
#include "device/launch.cuh"
#include "device/plain.cuh"
#include "device/prefetch.cuh"
#include "device/tile_loader.cuh"
#include "shaped/short_k/plans.h"

namespace {

constexpr int BLOCK_M = SHORT_K_BLOCK_M, BLOCK_N = SHORT_K_BLOCK_N, BLOCK_K = SHORT_K_BLOCK_K;
constexpr int THREAD_M = 8, THREAD_N = BLOCK_N / 32, THREADS = 32 * BLOCK_M / THREAD_M;

// With as many blocks as Hopper holds, some other targets would spill.
#define BLOCKS_PER_SM (TARGET_IS_HOPPER ? SHORT_K_BLOCKS_PER_SM : 4)

template <int BLOCK_MN>
using SharedTile = float[BLOCK_K][BLOCK_MN + 4];

// A thread's part of a tile, held in registers on its way to shared memory.
template <int BLOCK_MN, bool K_CONTIGUOUS>
struct RegisterStage {
    using Loader = TileLoader<BLOCK_MN, BLOCK_K, K_CONTIGUOUS, THREADS>;
    Loader loader;
    float floats[Loader::ROWS / Loader::ROW_STEP];

    __device__ void load_next(int k) {
        loader.load_next(k, [&](int r, int /*c*/, const float *from, bool exists) {
            floats[r / Loader::ROW_STEP] = exists ? __ldg(from) : 0.0f;
        });
    }

    __device__ void put(SharedTile<BLOCK_MN> &tile) const {
#pragma unroll
        for (int r = 0; r < Loader::ROWS; r += Loader::ROW_STEP) {
            const int row = loader.row + r, col = loader.col;
            (K_CONTIGUOUS ? tile[col][row] : tile[row][col]) = floats[r / Loader::ROW_STEP];
        }
    }
};

// A warp has whole rows of the tile, so its stores are coalesced whatever C's alignment.
struct ThreadTile {
    const int row = int(threadIdx.x / 32) * THREAD_M, lane = int(threadIdx.x % 32);
    float at[THREAD_M][THREAD_N] = {};

    __device__ void add(const SharedTile<BLOCK_M> &a, const SharedTile<BLOCK_N> &b, int q) {
        float b_fragment[THREAD_N];
#pragma unroll
        for (int j = 0; j < THREAD_N; j++) b_fragment[j] = b[q][lane + 32 * j];
#pragma unroll
        for (int top = 0; top < THREAD_M; top += 4) {
            const float4 four = *(const float4 *)&a[q][row + top];
            const float a_fragment[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int e = 0; e < 4 * THREAD_N; e++) {
                float &sum = at[top + e / THREAD_N][e % THREAD_N];
                sum = fmaf(a_fragment[e / THREAD_N], b_fragment[e % THREAD_N], sum);
            }
        }
    }

    // The old values are all read first, so that the reads overlap.
    __device__ void store(const rungs_problem &p, int product, int row0, int col0) {
        float *corner = c_of(p, product) + ((row0 + row) * p.ldc + col0 + lane);
        const int rows_left = p.m - row0 - row, cols_left = p.n - col0 - lane;
        const auto each_output = [&](auto visit) {
            float *c = corner; // NOLINT(misc-const-correctness): one visit writes
#pragma unroll
            for (int i = 0; i < THREAD_M; i++, c += p.ldc) {
#pragma unroll
                for (int j = 0; j < THREAD_N; j++)
                    if (32 * j < (i < rows_left ? cols_left : 0)) visit(i, j, c[int64_t{32} * j]);
            }
        };
        if (p.beta == 0.0f) {
#pragma unroll
            for (auto &sums : at)
#pragma unroll
                for (float &sum : sums) sum = fp32_output<false>(p, sum);
        } else {
            float old[THREAD_M][THREAD_N] = {};
            each_output([&](int i, int j, const float &c) { old[i][j] = old_c(p, &c); });
#pragma unroll
            for (int i = 0; i < THREAD_M; i++)
#pragma unroll
                for (int j = 0; j < THREAD_N; j++) at[i][j] = fp32_output(p, at[i][j], old[i][j]);
        }
        BiasActivation<THREAD_N>(p, product, col0 + lane, 32).apply(p, at);
        each_output([&](int i, int j, float &c) { c = at[i][j]; });
    }
};

template <bool TRANSA, bool TRANSB, bool IS_PLAIN>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_SM) void short_k(rungs_problem p) {
    specialize<IS_PLAIN>(p);
    __shared__ __align__(16) SharedTile<BLOCK_M> a_tile;
    __shared__ __align__(16) SharedTile<BLOCK_N> b_tile;
    const int product = (int)blockIdx.z;
    const int row0 = (int)blockIdx.y * BLOCK_M, col0 = (int)blockIdx.x * BLOCK_N;
    RegisterStage<BLOCK_M, !TRANSA> of_a = {{threadIdx.x, a_of(p, product), p.lda, row0, p.m}};
    RegisterStage<BLOCK_N, TRANSB> of_b = {{threadIdx.x, b_of(p, product), p.ldb, col0, p.n}};
    prefetch_c<THREADS>(p, product, row0, col0, BLOCK_M, BLOCK_N);

    // Each tile is loaded while the one before it is multiplied.
    ThreadTile acc;
    int block_k = 0;
#pragma unroll 1
    for (int64_t left = p.k;; left -= BLOCK_K) {
        const int next_block_k = (int)min(left, int64_t{BLOCK_K});
        if (next_block_k > 0) {
            of_a.load_next(next_block_k);
            of_b.load_next(next_block_k);
        }
        int q = 0;
#pragma unroll 1
        for (; q + 4 <= block_k; q += 4) {
#pragma unroll
            for (int e = 0; e < 4; e++) acc.add(a_tile, b_tile, q + e);
        }
#pragma unroll 1
        for (; q < block_k; q++) acc.add(a_tile, b_tile, q);
        if (next_block_k <= 0) break;
        __syncthreads();
        of_a.put(a_tile);
        of_b.put(b_tile);
        block_k = next_block_k;
        __syncthreads();
    }
    acc.store(p, product, row0, col0);
}

template <bool IS_PLAIN>
auto kernel_for(const rungs_problem &p) {
    if (p.transa) return p.transb ? short_k<true, true, IS_PLAIN> : short_k<true, false, IS_PLAIN>;
    return p.transb ? short_k<false, true, IS_PLAIN> : short_k<false, false, IS_PLAIN>;
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const auto kernel = is_plain(*p) ? kernel_for<true>(*p) : kernel_for<false>(*p);
    const dim3 grid(ceil_div(p->n, BLOCK_N), ceil_div(p->m, BLOCK_M), p->batch);
    return launch(kernel, {grid, THREADS, stream}, *p);
}

} // namespace

RUNGS_KERNEL(short_k) = {
    .name = "short-k",
    .idea = "for a short k: small blocks that do little but write C",
    .math = "fp32",
    .takes_batches = true,
    .estimate = rungs_estimate_short_k,
    .launch = run,
};
