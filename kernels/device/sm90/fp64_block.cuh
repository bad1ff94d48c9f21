// A block that computes tile after tile on the FP64 tensor cores, with rung 7's division of labour.
// Rung 8 gives it all of C, and rung 9 the tiles that its guard rejects.
#pragma once
#include "device/prefetch.cuh"
#include "device/sm90/fp64_tile.cuh"
#include "device/sm90/pipeline.cuh"

// A tile of a product. With a `part`, its sums go there as they are, and not to C.
struct Job {
    rungs_problem p;
    Tile tile;
    double *part = nullptr;
};

template <int ROWS_, int COLS_>
struct Fp64Block {
    static constexpr int ROWS = ROWS_, COLS = COLS_, DEPTH = 32, STAGES = 4;
    static constexpr int CONSUMER_WARPS = 8, CONSUMERS = 32 * CONSUMER_WARPS, PRODUCERS = 128;
    static constexpr int THREADS = CONSUMERS + PRODUCERS;
    static constexpr int WARPS_ACROSS = COLS / 32, WARPS_DOWN = CONSUMER_WARPS / WARPS_ACROSS;
    using Warp = Fp64Tile<ROWS / WARPS_DOWN>;

    Ring<ROWS, COLS, DEPTH, STAGES> ring;
    typename Warp::Staging staging[CONSUMER_WARPS];

    // Computes this block's share of job_number(0) to job_number(count - 1). The whole block
    // calls it, once, from a kernel with __launch_bounds__(THREADS, 1).
    template <typename JobNumber>
    __device__ void compute(int count, JobNumber job_number) {
        ring.init(PRODUCERS, CONSUMERS);
        __syncthreads();

        Cursor<STAGES> at;
        if (threadIdx.x >= CONSUMERS) {
            shrink_registers<72>();
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) {
                const Job job = job_number(t);
                ring.template fill<PRODUCERS>(job.p, job.tile, at);
                if (job.part == nullptr)
                    prefetch_old_values<PRODUCERS>(job.p, 0, job.tile.row, job.tile.col, ROWS,
                                                   COLS);
            }
            finish_copies();
        } else {
            grow_registers<216>();
            const int index = (int)threadIdx.x / 32;
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) {
                Warp warp = {index / WARPS_ACROSS * Warp::ROWS, index % WARPS_ACROSS * Warp::COLS};
                const Job job = job_number(t);
                ring.drain(job.p, at, [&](const auto &a, const auto &b) { warp.multiply(a, b); });
                if (job.part == nullptr)
                    warp.store(job.p, job.tile, staging[index]);
                else if (job.p.k > 0)
                    warp.save_part(job.part, COLS);
            }
        }
    }
};
