// A block that computes tile after tile on the FP64 tensor cores, with rung 7's division of labour.
// Rung 8 gives it all of C, and rung 9 the tiles that its guard rejects.
#pragma once
#include "device/prefetch.cuh"
#include "device/sm90/fp64_tile.cuh"
#include "device/sm90/pipeline.cuh"

// A tile of a product. With a `part`, its sums go there as they are, and not to C.
struct WorkTile {
    rungs_problem p;
    Tile tile;
    double *partial = nullptr;
};

template <int BLOCK_M_, int BLOCK_N_>
struct Fp64Block {
    static constexpr int BLOCK_M = BLOCK_M_, BLOCK_N = BLOCK_N_, BLOCK_K = 32, STAGES = 4;
    static constexpr int CONSUMER_WARPS = 8, CONSUMERS = 32 * CONSUMER_WARPS, PRODUCERS = 128;
    static constexpr int THREADS = CONSUMERS + PRODUCERS;
    static constexpr int WARPS_ACROSS = BLOCK_N / 32, WARPS_DOWN = CONSUMER_WARPS / WARPS_ACROSS;
    using Warp = Fp64Tile<BLOCK_M / WARPS_DOWN>;

    Ring<BLOCK_M, BLOCK_N, BLOCK_K, STAGES> ring;
    typename Warp::Staging staging[CONSUMER_WARPS];

    // Computes this block's share of work_at(0) to work_at(count - 1). The whole block
    // calls it, once, from a kernel with __launch_bounds__(THREADS, 1).
    template <typename WorkAt>
    __device__ void compute(int count, WorkAt work_at) {
        ring.init(PRODUCERS, CONSUMERS);
        __syncthreads();

        PipelineState<STAGES> at;
        if (threadIdx.x >= CONSUMERS) {
            setmaxnreg_dec<72>();
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) {
                const WorkTile work = work_at(t);
                ring.template fill<PRODUCERS>(work.p, work.tile, at);
                if (work.partial == nullptr)
                    prefetch_c<PRODUCERS>(work.p, 0, work.tile.row, work.tile.col, BLOCK_M,
                                          BLOCK_N);
            }
            cp_async_wait_all();
        } else {
            setmaxnreg_inc<216>();
            const int index = (int)threadIdx.x / 32;
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) {
                Warp warp = {index / WARPS_ACROSS * Warp::WARP_M,
                             index % WARPS_ACROSS * Warp::WARP_N};
                const WorkTile work = work_at(t);
                ring.drain(work.p, at, [&](const auto &a, const auto &b) { warp.multiply(a, b); });
                if (work.partial == nullptr)
                    warp.store(work.p, work.tile, staging[index]);
                else if (work.p.k > 0)
                    warp.store_partial(work.partial, BLOCK_N);
            }
        }
    }
};
