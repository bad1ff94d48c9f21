// Reading A and B and writing C, with the transposes, the edges and beta handled in one place.
#pragma once
#include "device/epilogue.cuh"

// A and B are alike: each has the dimension k and one other, `side`, which is m for A and n for B.
// One of the two is contiguous in memory. So one routine can load either, transposed or not.
struct Operand {
    const float *data;
    int64_t ld, k;
    int side;
    bool k_contiguous;
};

__host__ __device__ inline Operand operand_a(const rungs_problem &p) {
    return {p.a, p.lda, p.k, p.m, !p.transa};
}

__host__ __device__ inline Operand operand_b(const rungs_problem &p) {
    return {p.b, p.ldb, p.k, p.n, p.transb};
}

// Everywhere, i is an index along m or n, and q is an index along k.
__device__ inline const float *address(const Operand &x, int i, int64_t q) {
    return x.data + i * (x.k_contiguous ? x.ld : 1) + q * (x.k_contiguous ? 1 : x.ld);
}

__device__ inline bool inside(const Operand &x, int i, int64_t q) {
    return i < x.side && q < x.k;
}

// Zero beyond the edges, so that a partial tile can be multiplied like a whole one.
__device__ inline float load_or_zero(const Operand &x, int i, int64_t q) {
    return inside(x, i, q) ? *address(x, i, q) : 0.0f;
}

// In one step of its main loop, a block multiplies a tile of A or B of BLOCK_MN x BLOCK_K. This
// numbers the tile's elements in memory's order, so that neighbouring threads' reads are coalesced.
struct Position {
    int i, q;
};

template <int BLOCK_MN, int BLOCK_K>
__device__ inline Position slab_position(const Operand &x, unsigned index) {
    return x.k_contiguous ? Position{int(index / BLOCK_K), int(index % BLOCK_K)}
                          : Position{int(index % BLOCK_MN), int(index / BLOCK_MN)};
}

// Whether every fourth float of every row can start a 16-byte access.
__host__ __device__ inline bool rows_aligned(const float *first_row, int64_t ld) {
    return (uintptr_t)first_row % 16 == 0 && ld % 4 == 0;
}

// Writes alpha acc + beta C to an element of C, if C has that element.
__device__ inline void store(const rungs_problem &p, int row, int col, float acc) {
    if (row < p.m && col < p.n) store_fp32(p, p.c + row * p.ldc + col, acc);
}
