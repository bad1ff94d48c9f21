// Copying slabs of A and B to shared memory asynchronously, with no stop in registers.
#pragma once
#include "device/elements.cuh"
#include "device/sm80/ptx.cuh"

// The side is contiguous here, whatever it was in memory. The 4 floats of padding keep rows 16-byte
// aligned, and put 8 consecutive k of 4 neighbouring positions in 32 different banks.
template <int BLOCK_MN, int BLOCK_K>
struct alignas(16) SharedTile {
    float at[BLOCK_K][BLOCK_MN + 4];
};

// Copies a slab that lies wholly inside its matrix. The threads stand in rows of LANES along
// memory's contiguous direction, and each copies COUNT floats at a time. Every copy is then one
// instruction, at a constant offset from its row's address.
template <int THREADS, int LANES, int COUNT, bool K_CONTIGUOUS, int BLOCK_MN, int BLOCK_K>
__device__ inline void copy_whole(SharedTile<BLOCK_MN, BLOCK_K> &tile, const float *corner,
                                  int64_t ld, unsigned thread) {
    constexpr int ROWS = K_CONTIGUOUS ? BLOCK_MN : BLOCK_K,
                  COLS = K_CONTIGUOUS ? BLOCK_K : BLOCK_MN;
    constexpr int ROW_STEP = THREADS / LANES, COL_STEP = LANES * COUNT;
    static_assert(ROWS % ROW_STEP == 0 && COLS % COL_STEP == 0, "the threads must tile the slab");

    const unsigned row = thread / LANES, col = thread % LANES * COUNT;
    const float *from = corner + (row * ld + col);
#pragma unroll
    for (int r = 0; r < ROWS; r += ROW_STEP) {
        from = opaque(r == 0 ? from : from + ROW_STEP * ld);
#pragma unroll
        for (int c = 0; c < COLS; c += COL_STEP)
            cp_async<COUNT>(K_CONTIGUOUS ? &tile.at[col + c][row + r] : &tile.at[row + r][col + c],
                            from + c);
    }
}

// Copies a slab that crosses an edge, testing every element: slow, and rare.
template <int THREADS, int BLOCK_MN, int BLOCK_K>
__device__ inline void copy_partial(SharedTile<BLOCK_MN, BLOCK_K> &tile, const Operand &x, int i0,
                                    int64_t k0, unsigned thread) {
#pragma unroll 1
    for (unsigned index = thread; index < BLOCK_MN * BLOCK_K; index += THREADS) {
        const auto [i, q] = slab_position<BLOCK_MN, BLOCK_K>(x, index);
        const bool exists = inside(x, i0 + i, k0 + q);
        cp_async_or_zero(&tile.at[q][i], exists ? address(x, i0 + i, k0 + q) : x.data, exists);
    }
}

// Starts the copy of the slab whose corner is (i0, q0), with zeros beyond the matrix's edges.
// `thread` numbers the THREADS threads that share the work.
template <int THREADS, int BLOCK_MN, int BLOCK_K>
__device__ inline void load_tile(SharedTile<BLOCK_MN, BLOCK_K> &tile, const Operand &x, int i0,
                                 int64_t k0, unsigned thread) {
    constexpr int VECTOR_LANES = THREADS / BLOCK_K > 8 ? THREADS / BLOCK_K : 8;
    const float *corner = address(x, i0, k0);
    if (!inside(x, i0 + BLOCK_MN - 1, k0 + BLOCK_K - 1))
        copy_partial<THREADS>(tile, x, i0, k0, thread);
    else if (x.k_contiguous) // transposed on the way, so a float at a time; 8 fill a 32-byte sector
        copy_whole<THREADS, 8, 1, true>(tile, corner, x.ld, thread);
    else if (rows_aligned(corner, x.ld))
        copy_whole<THREADS, VECTOR_LANES, 4, false>(tile, corner, x.ld, thread);
    else
        copy_whole<THREADS, 32, 1, false>(tile, corner, x.ld, thread);
}
