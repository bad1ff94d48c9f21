// A block that computes tile after tile on the FP64 tensor cores, with rung 7's division of labour.
// Rung 8 gives it all of C, and rung 9 the tiles that its guard rejects.
#pragma once
#include "device/fp64_tile.cuh"
#include "device/ring.cuh"

template <int ROWS_, int COLS_>
struct Fp64Block {
    static constexpr int ROWS = ROWS_, COLS = COLS_, DEPTH = 32, STAGES = 4;
    static constexpr int CONSUMER_WARPS = 8, CONSUMERS = 32 * CONSUMER_WARPS, PRODUCERS = 128;
    static constexpr int THREADS = CONSUMERS + PRODUCERS;
    static constexpr int WARPS_ACROSS = COLS / 32, WARPS_DOWN = CONSUMER_WARPS / WARPS_ACROSS;
    using Warp = Fp64Tile<ROWS / WARPS_DOWN>;

    Ring<ROWS, COLS, DEPTH, STAGES> ring;
    typename Warp::Staging staging[CONSUMER_WARPS];

    // Computes this block's share of tile_number(0) to tile_number(count - 1). The whole block
    // calls it, once, from a kernel with __launch_bounds__(THREADS, 1).
    template <typename TileNumber>
    __device__ void compute(const rungs_problem &p, int count, TileNumber tile_number) {
        ring.init(PRODUCERS, CONSUMERS);
        __syncthreads();

        Cursor<STAGES> at;
        if (threadIdx.x >= CONSUMERS) {
            shrink_registers<72>();
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x)
                ring.template fill<PRODUCERS>(p, tile_number(t), at);
            finish_copies();
        } else {
            grow_registers<216>();
            const int index = (int)threadIdx.x / 32;
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) {
                Warp warp = {index / WARPS_ACROSS * Warp::ROWS, index % WARPS_ACROSS * Warp::COLS};
                ring.drain(p, at, [&](const auto &a, const auto &b) { warp.multiply(a, b); });
                warp.store(p, tile_number(t), staging[index]);
            }
        }
    }
};
