// Which block computes which part of C, and when.
#pragma once
#include "device/tiles.cuh"
#include "split/workspace.cuh"

namespace split {

// The blocks of a cluster take tiles one above the other, and share their loads of B.
constexpr int CLUSTER = 2;

// Jobs down a band, so that those in flight on a hundred multiprocessors or so cover a square.
constexpr int BAND = 6;

// A block's part of C. At an edge it may be empty: the block then only keeps its cluster company.
struct Piece {
    int row, col, rows, cols;
};

// The clusters take jobs in turn. A job is a tile for each block, except in a last wave that would
// leave half of the GPU idle, or more: there it is half a tile.
struct Schedule {
    int clusters, whole_jobs, jobs;

    __device__ static int rank() { return (int)blockIdx.x % CLUSTER; }
    __device__ static int first_job() { return (int)blockIdx.x / CLUSTER; }

    __device__ Piece piece(const rungs_problem &p, int job) const {
        const int half = max(job - whole_jobs, 0), width = job < whole_jobs ? TILE : HALF_TILE;
        const Tile tile = nth_tile<CLUSTER * TILE, TILE, BAND>(p, job - half + half / 2);
        const int row = tile.own_row + rank() * TILE, col = tile.own_col + half % 2 * HALF_TILE;
        return {row, col, max(0, min(TILE, p.m - row)), max(0, min(width, p.n - col))};
    }
};

// Blocks that share rows or columns find them in L2 only while they are at about the same k. Left
// alone, they drift apart, and read three times as much from memory. So with a long k, a wave waits
// for its slowest block to begin. No result depends on it, and a block that waits long gives it up.
struct Pace {
    static constexpr int SHORT_STEPS = 64, MOST_POLLS = 64;
    Counts *counts;
    bool waits = true;

    __device__ void start(const Schedule &schedule, int job, int steps) {
        if (job < schedule.clusters || steps <= SHORT_STEPS) return;
        atomicAdd(&counts->later_jobs, 1);
        const int up_to_this_wave =
            min(job - Schedule::first_job(), schedule.jobs - schedule.clusters);
        const volatile int &started = counts->later_jobs;
#pragma unroll 1
        for (int polls = 1; waits && started < up_to_this_wave * CLUSTER; polls++)
            waits = polls < MOST_POLLS;
    }
};

inline Schedule make_schedule(const rungs_problem &p, const rungs_gpu &gpu) {
    const int tiles = count_tiles<CLUSTER * TILE, TILE>(p);
    const int room = max(gpu.multiprocessors / CLUSTER, 1), left_over = tiles % room;
    const int halved = 2 * left_over <= room ? left_over : 0;
    return {min(tiles + halved, room), tiles - halved, tiles + halved};
}

} // namespace split
