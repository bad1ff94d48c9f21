// The sliced kernel (kernel.cuh) on Hopper. It accumulates on the FP64 tensor cores, as rung 9
// does. A cluster of up to 8 blocks can reduce through distributed shared memory, so that the whole
// product is one launch with no workspace.
#include "device/sm90/fp64_support.cuh"
#include "device/sm90/mma.cuh"
#include "device/sm90/pipeline.cuh"
#include "shaped/sliced/kernel.cuh"
#include "shaped/sliced/loader.cuh"

namespace sliced {
namespace {

template <typename S, bool WIDE_K_CONTIGUOUS, bool THIN_K_CONTIGUOUS>
struct Fp64Stages {
    using Wide = ShiftedTile<S::WIDE, S::BLOCK_K, WIDE_K_CONTIGUOUS>;
    using Thin = ShiftedTile<S::THIN, S::BLOCK_K, THIN_K_CONTIGUOUS>;
    struct Stage {
        Wide wide;
        Thin thin;
    };

    Stage stages[S::STAGES];

    // A short slice leaves its unused stages to other blocks.
    static size_t bytes_for(int64_t k) {
        const int64_t steps = (k + S::BLOCK_K - 1) / S::BLOCK_K;
        return min(steps, int64_t{S::STAGES}) * sizeof(Stage);
    }
};

// How much of the slice's k is left at a step, counting at most two whole steps, so it fits an int.
template <typename S>
__device__ int k_left(const Slice &slice, int step) {
    return min(slice.steps - 1 - step, 2) * S::BLOCK_K + slice.last_block_k;
}

// One of THREADS threads that fill the stages.
template <typename B, int THREADS>
struct StageLoader {
    ShiftedLoader<typename B::Wide, THREADS> wide;
    ShiftedLoader<typename B::Thin, THREADS> thin;

    __device__ StageLoader(const Params &params, const Slice &slice)
        : wide(slice.wide_corner, params.from.wide.ld, slice.wide, params.wide_is_read_once),
          thin(slice.thin_corner, params.from.thin.ld, slice.thin, params.thin_is_read_once) {}

    __device__ void load(typename B::Stage &stage, int k) {
        wide.load_next(stage.wide, k);
        thin.load_next(stage.thin, k);
    }
};

// Rung 6's pipeline, whose first steps only copy. It starts sooner, and more such blocks fit on an
// SM, so it suits a short slice.
template <typename S, typename B, typename Multiply>
__device__ void multistage_loop(const Params &params, const Slice &slice, B &block,
                                Multiply multiply) {
    constexpr int AHEAD = S::STAGES - 1;
    StageLoader<B, S::THREADS> loader(params, slice);
#pragma unroll 1
    for (int step = -AHEAD; step < slice.steps; step++) {
        if (step >= 0) {
            cp_async_wait_group<AHEAD - 1>();
            __syncthreads();
        }
        if (step + AHEAD < slice.steps)
            loader.load(block.stages[unsigned(step + AHEAD) % S::STAGES],
                        k_left<S>(slice, step + AHEAD));
        cp_async_commit_group();
        if (step >= 0) multiply(block.stages[unsigned(step) % S::STAGES], k_left<S>(slice, step));
    }
}

// Rung 8's producers and consumers, which keep the tensor cores busier through a long slice.
template <typename S, typename B, typename Clear, typename Multiply>
__device__ void warp_specialized_loop(const Params &params, const Slice &slice, B &block,
                                      Pipeline<S::STAGES> &pipeline, Clear clear,
                                      Multiply multiply) {
    pipeline.init(S::PRODUCERS, S::CONSUMERS);
    __syncthreads();
    PipelineState<S::STAGES> at;
    // The shuffle tells the compiler that a warp's lanes agree, so it uses its uniform registers.
    if (__shfl_sync(~0u, threadIdx.x, 0) >= S::CONSUMERS) {
        StageLoader<B, S::PRODUCERS> loader(params, slice);
#pragma unroll 1
        for (int step = 0; step < slice.steps; step++, at.advance()) {
            pipeline.producer_acquire(at);
            loader.load(block.stages[at.stage], k_left<S>(slice, step));
            pipeline.producer_commit(at);
        }
    } else {
        clear();
#pragma unroll 1
        for (int step = 0; step < slice.steps; step++, at.advance()) {
            pipeline.consumer_wait(at);
            multiply(block.stages[at.stage], k_left<S>(slice, step));
            pipeline.consumer_release(at);
        }
    }
}

// An MMA is 16 x 8, so C's longer dimension goes down it, and its shorter one across. The warps
// that share a part of the tile take 8 k each in turn.
template <typename S, bool WIDE_K_CONTIGUOUS, bool THIN_K_CONTIGUOUS>
struct Fp64Math {
    using Accumulator = double;
    static constexpr bool NEEDS_HOPPER = true;
    using Stages = Fp64Stages<S, WIDE_K_CONTIGUOUS, THIN_K_CONTIGUOUS>;
    using Barriers = Pipeline<S::STAGES>;
    using Wide = typename Stages::Wide;
    using Thin = typename Stages::Thin;
    static constexpr int DOWN = S::WARP_WIDE / 16, ACROSS = S::WARP_THIN / 8,
                         K_STRIDE = 8 * S::WARPS_K;

    const int g = int(threadIdx.x % 32 / 4), t = int(threadIdx.x % 4);
    const WarpPosition<S> warp = {};
    double acc[DOWN][ACROSS][4]; // only consumers clear them, so that producers have the registers

    // Column g of an MMA is column g / 2 + 4 (g % 2) of 8, so that a lane's outputs lie 4 apart.
    __device__ void multiply(const Params &params, const Slice &slice, Stages &stages,
                             Barriers &pipeline) {
        const bool has_outputs = warp.wide < slice.wide && warp.thin < slice.thin;
        // Of the lane's first floats in a stage. The shuffles change no value, but keep the
        // compiler from recomputing them at each step.
        const int q = 8 * warp.k + t, lane = 4 * g + t;
        const int wide_offset = __shfl_sync(
            ~0u, Wide::shifted_offset(slice.wide_corner, params.from.wide.ld, warp.wide + g, q),
            lane);
        const int thin_offset =
            __shfl_sync(~0u,
                        Thin::shifted_offset(slice.thin_corner, params.from.thin.ld,
                                             warp.thin + g / 2 + g % 2 * 4, q),
                        lane);
        const auto multiply_stage = [&](const typename Stages::Stage &stage, int k) {
            if (has_outputs)
                multiply_step(stage.wide.floats + wide_offset, stage.thin.floats + thin_offset, k);
        };
        const auto clear = [&] {
#pragma unroll
            for (int e = 0; e < 4 * DOWN * ACROSS; e++)
                acc[e / 4 / ACROSS][e / 4 % ACROSS][e % 4] = 0;
        };
        if constexpr (S::PRODUCERS > 0) {
            warp_specialized_loop<S>(params, slice, stages, pipeline, clear, multiply_stage);
        } else {
            clear();
            multistage_loop<S>(params, slice, stages, multiply_stage);
        }
    }

    __device__ void multiply_step(const float *x, const float *y, int k) {
        if (S::PRODUCERS > 0 && k >= S::BLOCK_K) {
#pragma unroll
            for (int q = 0; q < S::BLOCK_K; q += K_STRIDE) multiply_8(x, y, q);
        } else {
#pragma unroll 1
            for (int q = 0; q < min(k, int{S::BLOCK_K}) - 8 * warp.k; q += K_STRIDE)
                multiply_8(x, y, q);
        }
    }

    __device__ void multiply_8(const float *x, const float *y, int q) {
        double rows[DOWN][4];
#pragma unroll
        for (int e = 0; e < 4 * DOWN; e++)
            rows[e / 4][e % 4] =
                x[Wide::offset(Wide::PITCH, e / 4 * 16 + e % 2 * 8, q + e % 4 / 2 * 4)];
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            const double cols[2] = {y[Thin::offset(Thin::PITCH, 8 * j, q)],
                                    y[Thin::offset(Thin::PITCH, 8 * j, q + 4)]};
#pragma unroll
            for (int i = 0; i < DOWN; i++) mma_m16n8k8_f64(acc[i][j], rows[i], cols);
        }
    }

    template <int WIDE_STEP, int THIN_STEP>
    __device__ void stage(double *tile) const {
        double *to = tile + ((warp.wide + g) * WIDE_STEP + (warp.thin + t) * THIN_STEP);
#pragma unroll
        for (int e = 0; e < 4 * DOWN * ACROSS; e++) {
            const int i = e / (2 * ACROSS), j = e % (2 * ACROSS);
            if (threadIdx.x < S::CONSUMERS)
                to[8 * i * WIDE_STEP + 4 * j * THIN_STEP] = acc[i / 2][j / 2][i % 2 * 2 + j % 2];
        }
    }
};

struct Table {
    static constexpr const auto &ROWS = RUNGS_SLICED_BLOCKS;
};

} // namespace
} // namespace sliced

RUNGS_KERNEL(sliced) = {
    .name = "sliced",
    .idea = "for small, thin and deep products: tiles that fit C, and split-K",
    .math = "fp64-sum",
    .takes_batches = true,
    .missing = missing_fp64_mma,
    .estimate = rungs_estimate_sliced,
    .workspace_bytes = split_k_workspace_bytes<double>,
    .launch = sliced::run<sliced::Fp64Math, sliced::Table>,
};
