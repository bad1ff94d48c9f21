// A tiled kernel with no part-empty wave. The whole waves of tiles are computed as usual. The
// main-loop steps of the remaining tiles are divided evenly among the first wave of blocks, so a
// block may finish one tile and begin the next. A second kernel adds each tile's partial sums, in
// order of k. So no sum depends on how many waves of blocks there are, or on which SM runs one.
//
// How a tile is loaded and multiplied is a parameter, Block: an Fp64Block or an Fp32Block.
//
// The idea is from Osama, Merrill, Cecka, Garland and Owens, "Stream-K" (2023).
#pragma once
#include "device/batch.cuh"
#include "device/elements.cuh"
#include "device/follow_up.cuh"
#include "device/plain.cuh"
#include "device/sm90/ptx.cuh"
#include "device/tile_scheduler.cuh"
#include "shaped/stream_k/plans.h"

namespace stream_k {

template <typename Block>
struct Params {
    using Accumulator = typename Block::Accumulator;

    rungs_problem p;
    int tiles;            // of one product
    int whole, streamed;  // tiles, of the batch
    int64_t steps, share; // of a tile, and of a block

    __device__ WorkTile whole_tile(int number) const {
        WorkTile work = {p, swizzled_tile<Block::BLOCK_M, Block::BLOCK_N>(p, number % tiles)};
        const int product = number / tiles;
        work.p.a = a_of(p, product);
        work.p.b = b_of(p, product);
        work.p.c = c_of(p, product);
        work.p.c_array = nullptr;
        work.p.bias += product * p.stride_bias;
        return work;
    }

    // From each partial tile to the next, either the block or the tile goes up by one.
    __device__ Accumulator *partial(int block, int tile) const {
        return (Accumulator *)p.workspace +
               (int64_t)(block + tile) * Block::BLOCK_M * Block::BLOCK_N;
    }

    // After its whole tiles, a block has two partial tiles, either of which may be empty. Past
    // the first wave of blocks, both are.
    __device__ WorkTile work_at(int number) const {
        if (number < whole) return whole_tile(number);
        const int64_t start = blockIdx.x * share;
        const int tile = int(start / steps) + (number - whole >= (int)gridDim.x);
        const int64_t first = max(start - tile * steps, int64_t{0}) * Block::BLOCK_K;
        const int64_t end = min((start + share - tile * steps) * Block::BLOCK_K, p.k);
        WorkTile work = whole_tile(whole + min(tile, streamed - 1));
        work.p.a = address(operand_a(work.p), 0, first);
        work.p.b = address(operand_b(work.p), 0, first);
        work.p.k = tile < streamed ? end - first : 0;
        work.partial = partial((int)blockIdx.x, tile);
        return work;
    }
};

template <typename Block, bool IS_PLAIN>
__global__ __launch_bounds__(Block::THREADS,
                             Block::BLOCKS_PER_SM) void stream_k(Params<Block> params) {
    if (Block::NEEDS_HOPPER) REQUIRE_HOPPER();
    specialize<IS_PLAIN>(params.p);
    if (TARGET_IS_HOPPER) launch_dependents();
    Block &block = *(Block *)dynamic_shared();
    block.compute(params.whole + (params.streamed > 0 ? 2 * (int)gridDim.x : 0),
                  [&](int number) { return params.work_at(number); });
}

template <typename Block>
constexpr int REDUCTION_WARPS = Block::BLOCK_N / Block::Strip::WARP_N;

// A block of this kernel takes 16 rows of a tile.
template <typename Block, bool IS_PLAIN>
__global__ __launch_bounds__(32 * REDUCTION_WARPS<Block>,
                             1) void stream_k_reduction(Params<Block> params) {
    specialize<IS_PLAIN>(params.p);
    using Strip = typename Block::Strip;
    __shared__ typename Strip::Staging staging[REDUCTION_WARPS<Block>];
    const int tile = (int)blockIdx.y, warp = (int)threadIdx.x / 32;
    const int first = int(tile * params.steps / params.share);
    const int last = int(((tile + 1) * params.steps - 1) / params.share);
    const WorkTile work = params.whole_tile(params.whole + tile);
    Strip strip = {(int)blockIdx.x * Strip::WARP_M, warp * Strip::WARP_N};
    if (TARGET_IS_HOPPER) grid_dependency_wait();
#pragma unroll 2
    for (int block = first; block <= last; block++)
        strip.add_partial(params.partial(block, tile), Block::BLOCK_N);
    strip.store(work.p, work.tile, staging[warp]);
}

template <typename Block, bool IS_PLAIN = false>
cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    constexpr int ROWS = Block::BLOCK_M, COLS = Block::BLOCK_N;
    const auto reduction = stream_k_reduction<Block, IS_PLAIN>;
    const int tiles = count_tiles<ROWS, COLS>(*p), all = tiles * p->batch;
    const int room = Block::BLOCKS_PER_SM * gpu->multiprocessors,
              streamed = p->plan.slices > 1 ? all % room : 0;
    const int64_t steps = (p->k + Block::BLOCK_K - 1) / Block::BLOCK_K;
    const Params<Block> params = {*p,       tiles, all - streamed,
                                  streamed, steps, (streamed * steps + room - 1) / room};
    const int blocks = room * waves_of_blocks((double)params.whole / room,
                                              Block::BLOCKS_PER_SM * ROWS * COLS, p->k, *gpu);
    const dim3 grid(streamed > 0 ? blocks : min(all, blocks));
    cudaError_t error = streamed > 0 ? load_follow_up(reduction) : cudaSuccess;
    if (error == cudaSuccess)
        error = launch(stream_k<Block, IS_PLAIN>, {grid, Block::THREADS, stream, sizeof(Block)},
                       params);
    if (error != cudaSuccess || streamed == 0) return error;
    const dim3 strips(ROWS / Block::Strip::WARP_M, streamed);
    return follow_up_status(
        launch(reduction, {strips, 32 * REDUCTION_WARPS<Block>, stream, 0, gpu->capability == 90},
               params));
}

// The workspace and the estimate go by the tiling, and the launch by the block.
template <typename Block>
constexpr bool matches(const rungs_tiling &tile) {
    return tile.block_k == Block::BLOCK_K && tile.blocks_per_sm == Block::BLOCKS_PER_SM;
}

template <typename Accumulator>
size_t workspace_bytes(const rungs_tiling &tile, const rungs_problem &p, const rungs_gpu &gpu) {
    const int tiles = ceil_div(p.m, tile.rows) * ceil_div(p.n, tile.cols) * p.batch;
    const int room = tile.blocks_per_sm * gpu.multiprocessors;
    const size_t partials = p.plan.slices > 1 ? room + min(tiles, room) : 0;
    return partials * tile.rows * tile.cols * sizeof(Accumulator);
}

} // namespace stream_k
