// For a k of tens to hundreds, where a tile's prologue and epilogue take as long as its main loop.
//
// This is rung 6's pipeline with rung 9's FP64 tensor cores, kept as simple as possible. It always
// copies a float at a time, which suits any alignment and any edge, and stores C straight from the
// accumulators. Blocks are small, so that some multiply while others start or end.
#include "shaped/medium_k/plans.h"

#include "device/elements.cuh"
#include "device/launch.cuh"
#include "device/plain.cuh"
#include "device/prefetch.cuh"
#include "device/sm90/fp64_support.cuh"
#include "device/sm90/mma.cuh"
#include "device/tile_loader.cuh"

namespace {

constexpr int THREADS = 128;

// It has the same layout as in global memory. The padding puts the 8 x 4 floats that a warp reads
// at once in 32 different banks.
template <int BLOCK_MN, int BLOCK_K, bool K_CONTIGUOUS>
struct SharedTile {
    using Loader = TileLoader<BLOCK_MN, BLOCK_K, K_CONTIGUOUS, THREADS>;
    static constexpr int PITCH = Loader::COLS + (K_CONTIGUOUS ? 4 : 8);
    float floats[Loader::ROWS * PITCH];

    __device__ static int offset(int i, int q) {
        return K_CONTIGUOUS ? i * PITCH + q : q * PITCH + i;
    }

    __device__ void load_async(Loader &loader, int k) {
        float *first = floats + (loader.row * PITCH + loader.col);
        loader.load_next(k, [&](int r, int c, const float *from, bool exists) {
            cp_async_or_zero(&first[r * PITCH + c], from, exists);
        });
    }
};

template <int VARIANT, bool TRANSA, bool TRANSB>
struct Stage {
    static constexpr rungs_medium_block BLOCK = RUNGS_MEDIUM_BLOCKS[VARIANT];
    static constexpr int BLOCK_M = BLOCK.rows, BLOCK_N = BLOCK.cols, BLOCK_K = BLOCK.block_k;
    static constexpr int WARP_M = BLOCK.warp_rows, WARP_N = BLOCK.warp_cols;
    static constexpr int STAGES = BLOCK.stages, BLOCKS_PER_SM = BLOCK.blocks_per_sm;
    static_assert(BLOCK_M * BLOCK_N == THREADS / 32 * WARP_M * WARP_N, "the warps fill the tile");

    using A = SharedTile<BLOCK_M, BLOCK_K, !TRANSA>;
    using B = SharedTile<BLOCK_N, BLOCK_K, TRANSB>;
    A a;
    B b;
};

// The MMA makes C's transpose, so that 8 lanes hold neighbours in a row, and store 32 bytes at
// once. A lane has the columns g + 8 j, and the rows 2 t + 8 i and the one after.
template <typename S>
struct Warp {
    static constexpr int DOWN = S::WARP_M / 8, ACROSS = S::WARP_N / 16;

    const int g = int(threadIdx.x % 32 / 4), t = int(threadIdx.x % 4);
    const int row = int(threadIdx.x / 32 / (S::BLOCK_N / S::WARP_N)) * S::WARP_M;
    const int col = int(threadIdx.x / 32 % (S::BLOCK_N / S::WARP_N)) * S::WARP_N;
    double acc[DOWN][ACROSS][4] = {};

    __device__ void multiply(const S &stage, int k) {
        const float *a = stage.a.floats + S::A::offset(row + g, t),
                    *b = stage.b.floats + S::B::offset(col + g, t);
        if (k > S::BLOCK_K - 8) {
#pragma unroll
            for (int q = 0; q < S::BLOCK_K; q += 8) multiply_8(a, b, q);
        } else {
#pragma unroll 1
            for (int q = 0; q < k; q += 8) multiply_8(a, b, q);
        }
    }

    __device__ void multiply_8(const float *a, const float *b, int q) {
        double cols[ACROSS][4];
#pragma unroll
        for (int e = 0; e < 4 * ACROSS; e++)
            cols[e / 4][e % 4] = b[S::B::offset(e / 4 * 16 + e % 2 * 8, q + e % 4 / 2 * 4)];
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            const double rows[2] = {a[S::A::offset(8 * i, q)], a[S::A::offset(8 * i, q + 4)]};
#pragma unroll
            for (int j = 0; j < ACROSS; j++) mma_m16n8k8_f64(acc[i][j], cols[j], rows);
        }
    }

    // The old values are all read first, so that the reads overlap.
    __device__ void store(const rungs_problem &p, int product, int row0, int col0) const {
        const int top = row0 + row + 2 * t, left = col0 + col + g;
        float *corner = c_of(p, product) + (top * p.ldc + left);
        float values[2 * DOWN][2 * ACROSS];
        const auto each_output = [&](auto visit) {
            float *c = corner; // NOLINT(misc-const-correctness): one visit writes
#pragma unroll
            for (int i = 0; i < 2 * DOWN; c += (i % 2 == 0 ? 1 : 7) * p.ldc, i++) {
#pragma unroll
                for (int j = 0; j < 2 * ACROSS; j++)
                    visit(values[i][j], acc[i / 2][j / 2][j % 2 * 2 + i % 2], c + int64_t{8} * j,
                          i / 2 * 8 + i % 2 < p.m - top && 8 * j < p.n - left);
            }
        };
        if (p.beta == 0.0f)
            each_output([&](float &value, double sum, const float *, bool) {
                value = round_output<false>(p, sum);
            });
        else
            each_output([&](float &value, double sum, const float *c, bool exists) {
                value = round_output(p, sum, exists ? old_c(p, c) : 0);
            });
        BiasActivation<2 * ACROSS>(p, product, left, 8).apply(p, values);
        each_output([&](float value, double, float *c, bool exists) {
            if (exists) *c = value;
        });
    }
};

template <typename S, bool IS_PLAIN>
__global__ __launch_bounds__(THREADS, S::BLOCKS_PER_SM) void medium_k(rungs_problem p) {
    REQUIRE_HOPPER();
    specialize<IS_PLAIN>(p);
    S *stages = (S *)dynamic_shared();
    const int product = (int)blockIdx.z;
    const int row0 = (int)blockIdx.y * S::BLOCK_M, col0 = (int)blockIdx.x * S::BLOCK_N;
    typename S::A::Loader of_a(threadIdx.x, a_of(p, product), p.lda, row0, p.m);
    typename S::B::Loader of_b(threadIdx.x, b_of(p, product), p.ldb, col0, p.n);
    prefetch_c<THREADS>(p, product, row0, col0, S::BLOCK_M, S::BLOCK_N);

    Warp<S> warp;
    const bool has_outputs = row0 + warp.row < p.m && col0 + warp.col < p.n;
    constexpr int AHEAD = S::STAGES - 1, LEAD = AHEAD * S::BLOCK_K; // the first steps only copy
    int stage = 0;
#pragma unroll 1
    for (int64_t left = p.k + LEAD; left > 0; left -= S::BLOCK_K) {
        const bool multiplies = left <= p.k;
        const int k = (int)min(left, int64_t{LEAD + S::BLOCK_K});
        if (multiplies) {
            cp_async_wait_group<AHEAD - 1>();
            __syncthreads();
        }
        if (k > LEAD) {
            stages[stage].a.load_async(of_a, k - LEAD);
            stages[stage].b.load_async(of_b, k - LEAD);
        }
        cp_async_commit_group();
        stage = stage == AHEAD ? 0 : stage + 1; // the oldest, which is also the next to fill
        if (multiplies && has_outputs) warp.multiply(stages[stage], k);
    }
    if (has_outputs) warp.store(p, product, row0, col0);
}

template <typename S>
cudaError_t launch_blocks(const rungs_problem &p, cudaStream_t stream) {
    // A short k leaves its unused stages to other blocks.
    const int64_t stages = min((p.k + S::BLOCK_K - 1) / S::BLOCK_K, int64_t{S::STAGES});
    const dim3 grid(ceil_div(p.n, S::BLOCK_N), ceil_div(p.m, S::BLOCK_M), p.batch);
    Launch how = {grid, THREADS, stream, stages * sizeof(S)};
    how.most_shared_bytes = S::STAGES * sizeof(S);
    return launch(is_plain(p) ? medium_k<S, true> : medium_k<S, false>, how, p);
}

#ifdef __clang_analyzer__ // one shows the linter all of the code, much sooner
constexpr int VARIANTS = 1;
#else
constexpr int VARIANTS = RUNGS_MEDIUM_VARIANTS;
#endif

template <int V = 0>
cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    if constexpr (V + 1 < VARIANTS)
        if (p->plan.variant > V) return run<V + 1>(p, gpu, stream);
    const auto by_layout = p->transa ? (p->transb ? launch_blocks<Stage<V, true, true>>
                                                  : launch_blocks<Stage<V, true, false>>)
                                     : (p->transb ? launch_blocks<Stage<V, false, true>>
                                                  : launch_blocks<Stage<V, false, false>>);
    return by_layout(*p, stream);
}

} // namespace

RUNGS_KERNEL(medium_k) = {
    .name = "medium-k",
    .idea = "for a k of tens to hundreds: small blocks that start and end quickly",
    .math = "fp64-sum",
    .takes_batches = true,
    .missing = missing_fp64_mma,
    .estimate = rungs_estimate_medium_k,
    .launch = run<>,
};
