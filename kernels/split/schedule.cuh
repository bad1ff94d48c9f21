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

inline Schedule make_schedule(const rungs_problem &p, const rungs_gpu &gpu) {
    const int tiles = count_tiles<CLUSTER * TILE, TILE>(p);
    const int room = max(gpu.multiprocessors / CLUSTER, 1), left_over = tiles % room;
    const int halved = 2 * left_over <= room ? left_over : 0;
    return {min(tiles + halved, room), tiles - halved, tiles + halved};
}

} // namespace split
