// For products that are small, thin, or deep with a small C, and for batches of them. They have too
// few large tiles to fill the GPU. So the tile is chosen to fit C, and k is cut too: among a
// block's warps, and among blocks. cost/sliced.h lists the blocks, and cost/sliced.c chooses.
//
// The sums are made on the FP64 tensor cores, as in rung 8, and their parts are always added in the
// same order. Up to 8 blocks can do that through each other's shared memory, as a cluster, so that
// the whole product is one launch with no workspace (tile_sums.cuh).
#include "shaped/sliced/plans.h"

#include "device/fp64_support.cuh"
#include "device/prefetch.cuh"
#include "device/ptx_tensor.cuh"
#include "device/sm90/pipeline.cuh"
#include "shaped/common/operands.cuh"
#include "shaped/sliced/epilogue.cuh"

namespace {

struct Task {
    Sources from;
    bool wide_is_read_once, thin_is_read_once;
    int64_t slice_depth;
    rungs_problem p;
};

// An mma is 16 x 8, so C's wide side goes down it, and its thin side across.
template <int VARIANT>
struct Shape {
    static constexpr rungs_sliced_block B = RUNGS_SLICED_BLOCKS[VARIANT];
    static constexpr int WIDE = B.wide, THIN = B.thin, DEPTH = B.depth, STAGES = B.stages;
    static constexpr int WARP_WIDE = B.warp_wide, WARP_THIN = B.warp_thin, LAYERS = B.layers;
    static constexpr int WARPS_DOWN = WIDE / WARP_WIDE, WARPS_ACROSS = THIN / WARP_THIN;
    static constexpr int CONSUMERS = 32 * WARPS_DOWN * WARPS_ACROSS * LAYERS;
    static constexpr int PRODUCERS = B.has_producers ? 128 : 0, THREADS = CONSUMERS + PRODUCERS;
    static constexpr int RESIDENT = B.resident;
};

template <typename S, bool WIDE_K_CONTIGUOUS, bool THIN_K_CONTIGUOUS>
struct Block {
    using Wide = Panel<S::WIDE, S::DEPTH, WIDE_K_CONTIGUOUS>;
    using Thin = Panel<S::THIN, S::DEPTH, THIN_K_CONTIGUOUS>;
    using Sums = TileSums<S::WIDE, S::THIN, S::LAYERS, S::CONSUMERS>;
    using TurnedSums = TileSums<S::THIN, S::WIDE, S::LAYERS, S::CONSUMERS>; // when B is wide

    struct Stage {
        Wide wide;
        Thin thin;
    };
    Barrier full[S::STAGES], empty[S::STAGES];
    union {
        Stage stages[S::STAGES];
        double sums[(Sums::BYTES > TurnedSums::BYTES ? Sums::BYTES : TurnedSums::BYTES) /
                    sizeof(double)];
    };
};

// A block's share of the operands.
struct Slice {
    const float *wide_corner, *thin_corner;
    int wide, thin; // how much of each side is left, from the corner on
    int steps, last_depth;
};

// How much of the slice's k is left at a step, counting at most two whole steps, so it fits an int.
template <typename S>
__device__ int k_left(const Slice &slice, int step) {
    return min(slice.steps - 1 - step, 2) * S::DEPTH + slice.last_depth;
}

// Warps that have the same part of the tile are in different layers, and take turns at k.
template <typename S, typename B>
struct Warp {
    using Wide = typename B::Wide;
    using Thin = typename B::Thin;
    static constexpr int DOWN = S::WARP_WIDE / 16, ACROSS = S::WARP_THIN / 8, TURN = 8 * S::LAYERS;

    const int g = int(threadIdx.x % 32 / 4), t = int(threadIdx.x % 4);
    const int wide = int(threadIdx.x / 32 % S::WARPS_DOWN) * S::WARP_WIDE;
    const int thin = int(threadIdx.x / 32 / S::WARPS_DOWN % S::WARPS_ACROSS) * S::WARP_THIN;
    const int layer = S::LAYERS == 1 ? 0 : int(threadIdx.x / (S::CONSUMERS / S::LAYERS));
    bool has_outputs;
    int wide_place, thin_place; // of the lane's first floats in a stage
    double sums[DOWN][ACROSS][4] = {};

    // Column g of an mma is column g / 2 + 4 (g % 2) of 8, so that a lane's sums lie 4 apart. The
    // shuffles change nothing, but keep the compiler from working the places out again at each
    // step.
    __device__ Warp(const Task &task, const Slice &slice)
        : has_outputs(wide < slice.wide && thin < slice.thin) {
        const int q = 8 * layer + t, lane = 4 * g + t;
        wide_place =
            __shfl_sync(~0u, Wide::place(slice.wide_corner, task.from.wide.ld, wide + g, q), lane);
        thin_place = __shfl_sync(
            ~0u, Thin::place(slice.thin_corner, task.from.thin.ld, thin + g / 2 + g % 2 * 4, q),
            lane);
    }

    __device__ void multiply(const typename B::Stage &stage, int k) {
        if (!has_outputs) return;
        const float *x = stage.wide.floats + wide_place, *y = stage.thin.floats + thin_place;
        if (S::PRODUCERS > 0 && k >= S::DEPTH) {
#pragma unroll
            for (int q = 0; q < S::DEPTH; q += TURN) multiply_8(x, y, q);
        } else {
#pragma unroll 1
            for (int q = 0; q < min(k, int{S::DEPTH}) - 8 * layer; q += TURN) multiply_8(x, y, q);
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
            for (int i = 0; i < DOWN; i++) mma_fp64(sums[i][j], rows[i], cols);
        }
    }

    // The whole block calls this. The sums go to shared memory the way round of C.
    template <typename Sums, int WIDE_STEP, int THIN_STEP>
    __device__ void finish(const Task &task, const Patch &patch, B &block) const {
        double *to =
            block.sums + (layer * Sums::LAYER + (wide + g) * WIDE_STEP + (thin + t) * THIN_STEP);
#pragma unroll
        for (int e = 0; e < 4 * DOWN * ACROSS; e++) {
            const int i = e / (2 * ACROSS), j = e % (2 * ACROSS);
            if (threadIdx.x < S::CONSUMERS)
                to[8 * i * WIDE_STEP + 4 * j * THIN_STEP] = sums[i / 2][j / 2][i % 2 * 2 + j % 2];
        }
        __syncthreads();
        Sums(task.p, patch, block.sums).finish();
    }
};

// One of THREADS threads that fill stage after stage.
template <typename B, int THREADS>
struct Filler {
    Copier<typename B::Wide, THREADS> wide;
    Copier<typename B::Thin, THREADS> thin;

    __device__ Filler(const Task &task, const Slice &slice)
        : wide(slice.wide_corner, task.from.wide.ld, slice.wide, task.wide_is_read_once),
          thin(slice.thin_corner, task.from.thin.ld, slice.thin, task.thin_is_read_once) {}

    __device__ void fill(typename B::Stage &stage, int k) {
        wide.copy_next(stage.wide, k);
        thin.copy_next(stage.thin, k);
    }
};

// Rung 6's pipeline, whose first steps only copy. It starts sooner, and more such blocks fit on a
// multiprocessor, so it suits a short slice.
template <typename S, typename B>
__device__ void copy_and_multiply(const Task &task, const Slice &slice, B &block,
                                  Warp<S, B> &warp) {
    constexpr int AHEAD = S::STAGES - 1;
    Filler<B, S::THREADS> filler(task, slice);
#pragma unroll 1
    for (int step = -AHEAD; step < slice.steps; step++) {
        if (step >= 0) {
            wait_for_copies<AHEAD - 1>();
            __syncthreads();
        }
        if (step + AHEAD < slice.steps)
            filler.fill(block.stages[unsigned(step + AHEAD) % S::STAGES],
                        k_left<S>(slice, step + AHEAD));
        commit_copies();
        if (step >= 0)
            warp.multiply(block.stages[unsigned(step) % S::STAGES], k_left<S>(slice, step));
    }
}

// Rung 7's division of labour, which keeps the tensor cores busier through a long slice.
template <typename S, typename B>
__device__ void copy_or_multiply(const Task &task, const Slice &slice, B &block, Warp<S, B> &warp) {
    if (threadIdx.x < S::STAGES) {
        barrier_init(&block.full[threadIdx.x], S::PRODUCERS);
        barrier_init(&block.empty[threadIdx.x], S::CONSUMERS);
    }
    __syncthreads();
    Cursor<S::STAGES> at;
    // The shuffle tells the compiler that a warp's lanes agree, so it uses its uniform registers.
    if (__shfl_sync(~0u, threadIdx.x, 0) >= S::CONSUMERS) {
        Filler<B, S::PRODUCERS> filler(task, slice);
#pragma unroll 1
        for (int step = 0; step < slice.steps; step++, at.advance()) {
            barrier_wait(&block.empty[at.stage], at.lap ^ 1);
            filler.fill(block.stages[at.stage], k_left<S>(slice, step));
            barrier_arrive_after_copies(&block.full[at.stage]);
        }
    } else {
#pragma unroll 1
        for (int step = 0; step < slice.steps; step++, at.advance()) {
            barrier_wait(&block.full[at.stage], at.lap);
            warp.multiply(block.stages[at.stage], k_left<S>(slice, step));
            barrier_arrive(&block.empty[at.stage]);
        }
    }
}

// The grid is (slice and thin tile, wide tile, product), so a cluster holds one tile's slices.
template <typename S, typename B>
__global__ __launch_bounds__(S::THREADS, S::RESIDENT) void sliced(Task task) {
    if constexpr (TARGET_IS_HOPPER) { // never launched elsewhere, and slow to compile
        let_sums_start();
        B &block = *(B *)dynamic_shared();
        const Source &x = task.from.wide, &y = task.from.thin;
        const unsigned slices = task.p.plan.slices;
        const int product = (int)blockIdx.z, nth_slice = int(blockIdx.x % slices);
        const int wide = (int)blockIdx.y * S::WIDE, thin = int(blockIdx.x / slices) * S::THIN;
        const int64_t q = nth_slice * task.slice_depth;
        const auto last_k = uint64_t(min(task.slice_depth, x.k - q) - 1);
        const Slice slice = {
            x.data + (product * x.batch_stride + B::Wide::offset(x.ld, int64_t{wide}, q)),
            y.data + (product * y.batch_stride + B::Thin::offset(y.ld, int64_t{thin}, q)),
            x.side - wide,
            y.side - thin,
            int(last_k / S::DEPTH) + 1,
            int(last_k % S::DEPTH) + 1};

        const bool turned = S::WIDE != S::THIN && task.from.b_is_wide;
        const int wide_count = min(slice.wide, int{S::WIDE}),
                  thin_count = min(slice.thin, int{S::THIN});
        const Patch patch = turned ? Patch{product, nth_slice, thin, wide, thin_count, wide_count}
                                   : Patch{product, nth_slice, wide, thin, wide_count, thin_count};
        if (nth_slice == 0)
            prefetch_old_values<S::THREADS>(task.p, product, patch.row, patch.col, patch.rows,
                                            patch.cols);

        Warp<S, B> warp(task, slice);
        if constexpr (S::PRODUCERS > 0)
            copy_or_multiply(task, slice, block, warp);
        else
            copy_and_multiply(task, slice, block, warp);
        __syncthreads(); // the sums take the place of the stages

        if (turned)
            warp.template finish<typename B::TurnedSums, 1, B::TurnedSums::PITCH>(task, patch,
                                                                                  block);
        else
            warp.template finish<typename B::Sums, B::Sums::PITCH, 1>(task, patch, block);
    }
}

template <typename S, bool WIDE_K_CONTIGUOUS, bool THIN_K_CONTIGUOUS>
cudaError_t launch_blocks(const Task &task, dim3 grid, cudaStream_t stream) {
    using B = Block<S, WIDE_K_CONTIGUOUS, THIN_K_CONTIGUOUS>;
    static_assert(sizeof(B) <= 227 << 10, "the most that a block can have on Hopper");
    // A short slice leaves its unused stages to other blocks.
    const int64_t unused =
        max(S::STAGES - (task.slice_depth + S::DEPTH - 1) / S::DEPTH, int64_t{0});
    const size_t bytes =
        offsetof(B, stages) +
        max(sizeof(B::sums), sizeof(B::stages) - unused * sizeof(typename B::Stage));
    Launch how = {grid, S::THREADS, stream, bytes};
    how.cluster = task.p.plan.cluster;
    how.most_shared_bytes = sizeof(B);
    return launch(sliced<S, B>, how, task);
}

#ifdef __clang_analyzer__ // one with each pipeline shows the linter all of the code, minutes sooner
constexpr int VARIANTS = 2;
#else
constexpr int VARIANTS = RUNGS_SLICED_VARIANTS;
#endif

template <int VARIANT = 0>
cudaError_t launch_variant(const rungs_problem &p, const rungs_gpu &gpu, cudaStream_t stream) {
    if constexpr (VARIANT + 1 < VARIANTS)
        if (p.plan.variant > VARIANT) return launch_variant<VARIANT + 1>(p, gpu, stream);

    using S = Shape<VARIANT>;
    const Sources from = sources(p, S::WIDE != S::THIN && p.n > p.m);
    const int down = ceil_div(from.wide.side, S::WIDE), across = ceil_div(from.thin.side, S::THIN);
    const Task task = {from, is_read_once(from.wide, across, p, gpu),
                       is_read_once(from.thin, down, p, gpu), rungs_slice_depth(p.k, p.plan.slices),
                       p};
    const auto by_layout = from.wide.k_contiguous
                               ? (from.thin.k_contiguous ? launch_blocks<S, true, true>
                                                         : launch_blocks<S, true, false>)
                               : (from.thin.k_contiguous ? launch_blocks<S, false, true>
                                                         : launch_blocks<S, false, false>);
    return by_layout(task, dim3(across * p.plan.slices, down, p.batch), stream);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    const cudaError_t error = launch_variant(*p, *gpu, stream);
    return error == cudaSuccess ? add_slices(*p, *gpu, stream) : error;
}

} // namespace

RUNGS_KERNEL(sliced) = {
    .name = "sliced",
    .idea = "for small, thin and deep products: tiles that fit C, and k cut into slices",
    .math = "fp64-sum",
    .takes_batches = true,
    .missing = missing_fp64_mma,
    .estimate = rungs_estimate_sliced,
    .workspace_bytes = slices_workspace_bytes,
    .launch = run,
};
