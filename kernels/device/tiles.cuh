// Cutting C into tiles, and the order in which blocks take them.
#pragma once
#include "device/launch.cuh"
#include "rungs_kernel.h"

// A tile that would hang over C's edge is moved back inside, so that its slabs can be copied with
// no test on each element. It then overlaps its neighbour, and stores only what is its own.
struct Tile {
    int row, col;         // the corner of what it computes
    int own_row, own_col; // the corner of what it stores
};

__device__ inline bool owns(const rungs_problem &p, const Tile &tile, int row, int col) {
    return row >= tile.own_row && row < p.m && col >= tile.own_col && col < p.n;
}

template <int ROWS, int COLS>
__device__ inline Tile tile_at(const rungs_problem &p, int row, int col) {
    return {max(0, min(row, p.m - ROWS)), max(0, min(col, p.n - COLS)), row, col};
}

template <int ROWS, int COLS>
__host__ __device__ inline int count_tiles(const rungs_problem &p) {
    return ceil_div(p.m, ROWS) * ceil_div(p.n, COLS);
}

// Tiles are numbered down the columns of one band of rows after another. Those in flight together
// then form a patch, not a strip, and share more of A and B in L2.
template <int ROWS, int COLS, int BAND = 16>
__device__ inline Tile nth_tile(const rungs_problem &p, int index) {
    const int per_band = BAND * ceil_div(p.n, COLS);
    const int top = index / per_band * BAND, within = index % per_band;
    const int height = min(BAND, ceil_div(p.m, ROWS) - top);
    return tile_at<ROWS, COLS>(p, (top + within % height) * ROWS, within / height * COLS);
}
