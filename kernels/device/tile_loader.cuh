// Dividing the loads of a tile of A or B among a block's threads, so that they are coalesced.
#pragma once
#include "device/ptx.cuh"

// A tile covers BLOCK_MN of m or n, and BLOCK_K of k. In memory it is ROWS rows of COLS floats,
// and the THREADS threads lie over it in rows of LANES. Each loads VECTOR floats at a time, always
// at a constant offset from its row's address, so that a load is a single instruction.
template <int BLOCK_MN, int BLOCK_K, bool K_CONTIGUOUS, int THREADS,
          int LANES = K_CONTIGUOUS ? BLOCK_K : BLOCK_MN, int VECTOR = 1>
struct TileLoader {
    static constexpr int ROWS = K_CONTIGUOUS ? BLOCK_MN : BLOCK_K;
    static constexpr int COLS = K_CONTIGUOUS ? BLOCK_K : BLOCK_MN;
    static constexpr int ROW_STEP = THREADS / LANES, COL_STEP = LANES * VECTOR;
    static_assert(ROWS % ROW_STEP == 0 && COLS % COL_STEP == 0, "the threads must cover the tile");

    int row, col; // of the thread's first element in a tile
    const float *from;
    int64_t ld;
    int mn_left;

    // `thread` counts from 0. The tiles start at i0, of the operand's mn rows or columns.
    __device__ TileLoader(unsigned thread, const float *data, int64_t row_stride, int i0 = 0,
                          int mn = BLOCK_MN)
        : row(int(thread / LANES)), col(int(thread % LANES * VECTOR)),
          from(data +
               ((K_CONTIGUOUS ? i0 + row : row) * row_stride + (K_CONTIGUOUS ? col : i0 + col))),
          ld(row_stride), mn_left(mn - i0) {}

    // Calls load(r, c, address, exists) for the thread's elements (row + r, col + c) of a tile that
    // has this much k, and then moves on to the next tile along k.
    template <typename Load>
    __device__ void load_next(int k, Load load) {
        const int rows = K_CONTIGUOUS ? mn_left : k, cols = K_CONTIGUOUS ? k : mn_left;
        const float *next = from;
#pragma unroll
        for (int r = 0; r < ROWS; r += ROW_STEP, next = opaque(next + ROW_STEP * ld)) {
#pragma unroll
            for (int c = 0; c < COLS; c += COL_STEP)
                load(r, c, next + c, r < (col + c < cols ? rows - row : 0));
        }
        from += K_CONTIGUOUS ? BLOCK_K : BLOCK_K * ld;
    }
};
