// For products that are small, thin, or deep with a small C, and for batches of them. They have too
// few large tiles to fill the GPU. So the tile is chosen to fit C, and k is divided too: among a
// block's warps (sliced-K), and among blocks (split-K). Partial sums are always reduced in the same
// order (epilogue.cuh).
//
// How a slice is loaded and multiplied is a parameter, Math, which has these members:
//
//   Accumulator      float or double
//   NEEDS_HOPPER     and with it come clusters
//   Stages           the shared memory of the main loop, with bytes_for(k)
//   Barriers         its mbarriers, if any
//   multiply         the main loop
//   stage            writes the thread's accumulators to shared memory
#pragma once
#include "device/sm90/shared_support.cuh"
#include "shaped/sliced/plans.h"

#include <iterator>

#include "device/plain.cuh"
#include "device/prefetch.cuh"
#include "shaped/common/operands.cuh"
#include "shaped/sliced/epilogue.cuh"

namespace sliced {

struct Params {
    OperandPair from;
    bool wide_is_read_once, thin_is_read_once;
    bool wide_is_vectorized, thin_is_vectorized;
    int64_t slice_k;
    rungs_problem p;
};

// A row of a table of block shapes, as constants that device code can use.
template <typename Table, int VARIANT>
struct Shape {
    static constexpr rungs_sliced_block B = Table::ROWS[VARIANT];
    static constexpr int WIDE = B.wide, THIN = B.thin, BLOCK_K = B.block_k, STAGES = B.stages;
    static constexpr int WARP_WIDE = B.warp_wide, WARP_THIN = B.warp_thin, WARPS_K = B.warps_k;
    static constexpr int WARPS_DOWN = WIDE / WARP_WIDE, WARPS_ACROSS = THIN / WARP_THIN;
    static constexpr int CONSUMERS = 32 * WARPS_DOWN * WARPS_ACROSS * WARPS_K;
    static constexpr int PRODUCERS = B.has_producers ? 128 : 0, THREADS = CONSUMERS + PRODUCERS;
    static constexpr int BLOCKS_PER_SM = B.blocks_per_sm;
};

// A block's shared memory. The accumulators reuse the stages' after the main loop, but not
// an mbarrier's, which the hardware may still write.
template <typename S, typename Math>
struct Block {
    using T = typename Math::Accumulator;
    using TileEpilogue = Epilogue<T, S::WIDE, S::THIN, S::WARPS_K, S::CONSUMERS>;
    using TransposedEpilogue =
        Epilogue<T, S::THIN, S::WIDE, S::WARPS_K, S::CONSUMERS>; // when B is wide

    typename Math::Barriers barriers;
    union {
        typename Math::Stages stages;
        T acc[(TileEpilogue::BYTES > TransposedEpilogue::BYTES ? TileEpilogue::BYTES
                                                               : TransposedEpilogue::BYTES) /
              sizeof(T)];
    };
};

// A block's share of the operands.
struct Slice {
    const float *wide_corner, *thin_corner;
    int wide, thin; // how much of m and n is left, from the corner on
    int64_t k;
    int steps, last_block_k;
};

// A warp's place: WARPS_K warps have the same part of the tile, and divide its k.
template <typename S>
struct WarpPosition {
    const int wide = int(threadIdx.x / 32 % S::WARPS_DOWN) * S::WARP_WIDE;
    const int thin = int(threadIdx.x / 32 / S::WARPS_DOWN % S::WARPS_ACROSS) * S::WARP_THIN;
    const int k = S::WARPS_K == 1 ? 0 : int(threadIdx.x / (S::CONSUMERS / S::WARPS_K));
};

// The whole block calls this. The accumulators go to shared memory in C's layout.
template <typename TileEpilogue, int WIDE_STEP, int THIN_STEP, typename Math>
__device__ void finish(const Params &params, const BlockTile &tile, const Math &math,
                       typename Math::Accumulator *acc) {
    math.template stage<WIDE_STEP, THIN_STEP>(acc + math.warp.k * TileEpilogue::PARTIAL_TILE);
    __syncthreads();
    TileEpilogue(params.p, tile, acc).template finish<Math::NEEDS_HOPPER>();
}

template <bool K_CONTIGUOUS>
__device__ const float *corner(const BatchedOperand &x, int product, int64_t i, int64_t q) {
    return x.of(product).data + (K_CONTIGUOUS ? i * x.ld + q : q * x.ld + i);
}

// The grid is (slice and thin tile, wide tile, product), so a cluster holds one tile's slices.
template <typename S, typename Math, bool WIDE_K_CONTIGUOUS, bool THIN_K_CONTIGUOUS, bool IS_PLAIN>
__global__ __launch_bounds__(S::THREADS, S::BLOCKS_PER_SM) void sliced(Params params) {
    if (Math::NEEDS_HOPPER) REQUIRE_HOPPER();
    specialize<IS_PLAIN>(params.p);
    if (IS_PLAIN) params.from.wide.array = params.from.thin.array = nullptr;
    allow_early_reduction();
    using B = Block<S, Math>;
    B &block = *(B *)dynamic_shared();
    const BatchedOperand &x = params.from.wide, &y = params.from.thin;
    const unsigned slices = params.p.plan.slices;
    const int product = (int)blockIdx.z, nth_slice = int(blockIdx.x % slices);
    const int wide = (int)blockIdx.y * S::WIDE, thin = int(blockIdx.x / slices) * S::THIN;
    const int64_t q = nth_slice * params.slice_k;
    const auto last_k = uint64_t(min(params.slice_k, x.k - q) - 1);
    const Slice slice = {corner<WIDE_K_CONTIGUOUS>(x, product, wide, q),
                         corner<THIN_K_CONTIGUOUS>(y, product, thin, q),
                         x.side - wide,
                         y.side - thin,
                         int64_t(last_k + 1),
                         int(last_k / S::BLOCK_K) + 1,
                         int(last_k % S::BLOCK_K) + 1};

    const bool transposed = S::WIDE != S::THIN && params.from.b_is_wide;
    const int wide_count = min(slice.wide, int{S::WIDE}),
              thin_count = min(slice.thin, int{S::THIN});
    const BlockTile tile = transposed
                               ? BlockTile{product, nth_slice, thin, wide, thin_count, wide_count}
                               : BlockTile{product, nth_slice, wide, thin, wide_count, thin_count};
    if (nth_slice == 0)
        prefetch_c<S::THREADS>(params.p, product, tile.row, tile.col, tile.rows, tile.cols);

    Math math;
    math.multiply(params, slice, block.stages, block.barriers);
    __syncthreads();

    if (transposed)
        finish<typename B::TransposedEpilogue, 1, B::TransposedEpilogue::PITCH>(params, tile, math,
                                                                                block.acc);
    else
        finish<typename B::TileEpilogue, B::TileEpilogue::PITCH, 1>(params, tile, math, block.acc);
}

template <typename S, template <typename, bool, bool> typename MathFor, bool WIDE_K_CONTIGUOUS,
          bool THIN_K_CONTIGUOUS>
cudaError_t launch_blocks(const Params &params, dim3 grid, const rungs_gpu &gpu,
                          cudaStream_t stream) {
    using Math = MathFor<S, WIDE_K_CONTIGUOUS, THIN_K_CONTIGUOUS>;
    using B = Block<S, Math>;
    static_assert(sizeof(B) <= (Math::NEEDS_HOPPER ? HOPPER_SHARED_BYTES : 64 << 10),
                  "the most that a block can have on Hopper, or on Turing");
    Launch how = {grid, S::THREADS, stream,
                  offsetof(B, stages) +
                      max(sizeof(B::acc), Math::Stages::bytes_for(params.slice_k))};
    how.cluster = params.p.plan.cluster;
    how.most_shared_bytes = sizeof(B);
    const auto kernel = is_plain(params.p)
                            ? sliced<S, Math, WIDE_K_CONTIGUOUS, THIN_K_CONTIGUOUS, true>
                            : sliced<S, Math, WIDE_K_CONTIGUOUS, THIN_K_CONTIGUOUS, false>;
    const cudaError_t error = launch(kernel, how, params);
    return error == cudaSuccess ? reduce_split_k<typename Math::Accumulator>(params.p, gpu, stream)
                                : error;
}

// The launcher, for the block shapes in Table::ROWS.
template <template <typename, bool, bool> typename MathFor, typename Table, int VARIANT = 0>
cudaError_t run(const rungs_problem *problem, const rungs_gpu *gpu, cudaStream_t stream) {
#ifdef __clang_analyzer__ // two show the linter all of the code, minutes sooner
    constexpr bool HAS_NEXT = VARIANT == 0;
#else
    constexpr bool HAS_NEXT = VARIANT + 1 < std::size(Table::ROWS);
#endif
    const rungs_problem &p = *problem;
    if constexpr (HAS_NEXT)
        if (p.plan.variant > VARIANT) return run<MathFor, Table, VARIANT + 1>(problem, gpu, stream);

    using S = Shape<Table, VARIANT>;
    const OperandPair from = operand_pair(p, S::WIDE != S::THIN && p.n > p.m);
    const int down = ceil_div(from.wide.side, S::WIDE), across = ceil_div(from.thin.side, S::THIN);
    const Params params = {from,
                           is_read_once(from.wide, across, p, *gpu),
                           is_read_once(from.thin, down, p, *gpu),
                           can_vectorize(from.wide),
                           can_vectorize(from.thin),
                           rungs_slice_k(p.k, p.plan.slices),
                           p};
    const auto by_layout = from.wide.k_contiguous
                               ? (from.thin.k_contiguous ? launch_blocks<S, MathFor, true, true>
                                                         : launch_blocks<S, MathFor, true, false>)
                               : (from.thin.k_contiguous ? launch_blocks<S, MathFor, false, true>
                                                         : launch_blocks<S, MathFor, false, false>);
    return by_layout(params, dim3(across * p.plan.slices, down, p.batch), *gpu, stream);
}

} // namespace sliced
