// One warp's part of a tile of C on the FP64 tensor cores: its fragments and its epilogue.
#pragma once
#include "device/fused_epilogue.cuh"
#include "device/sm80/shared_tile.cuh"
#include "device/sm90/mma.cuh"
#include "device/tile_scheduler.cuh"

// A warp's buffer in shared memory for the epilogue: a row of C from each g.
struct alignas(16) Fp64Staging {
    double at[8][32 + 1];
};

// An MMA's rows, columns and k can be permuted, so long as A, B and the accumulators agree. These
// permutations let a lane read neighbouring floats with no bank conflict (g and t as in mma.cuh):
//   the MMA's row g + 8h is row 2g + h of 16, and its k t + 4h is k 2t + h of 8;
//   column g of the j-th MMA across is column 4 chunk(g) + j of 32.
// The order of the chunks also gives four lanes 16 consecutive outputs of a row.
template <int WARP_M_>
struct Fp64Tile {
    static constexpr int WARP_M = WARP_M_, WARP_N = 32, DOWN = WARP_M / 16, ACROSS = WARP_N / 8;

    using Staging = Fp64Staging;

    int row, col; // the warp's corner in the block's tile
    double acc[DOWN][ACROSS][4] = {};

    __device__ static int lane() { return (int)(threadIdx.x % 32); }
    __device__ static int chunk(int g) { return g / 2 ^ g % 2 * 5; }

    // A lane's part of the operands of MMAs over 8 k from k0: those of B for the whole width, and
    // those of A for the i-th 16 rows. Widening only here halves the traffic from shared memory.
    struct FragmentsB {
        double at[ACROSS][2];
    };
    struct FragmentA {
        double at[4];
    };

    template <int BLOCK_N, int BLOCK_K>
    __device__ FragmentsB load_b(const SharedTile<BLOCK_N, BLOCK_K> &b, int k0) const {
        const int g = lane() / 4, q = k0 + 2 * (lane() % 4);
        const float4 b0 = *(const float4 *)&b.at[q][col + 4 * chunk(g)];
        const float4 b1 = *(const float4 *)&b.at[q + 1][col + 4 * chunk(g)];
        return {{{b0.x, b1.x}, {b0.y, b1.y}, {b0.z, b1.z}, {b0.w, b1.w}}};
    }

    template <int BLOCK_M, int BLOCK_K>
    __device__ FragmentA load_a(const SharedTile<BLOCK_M, BLOCK_K> &a, int k0, int i) const {
        const int g = lane() / 4, q = k0 + 2 * (lane() % 4);
        const float2 a0 = *(const float2 *)&a.at[q][row + 16 * i + 2 * g];
        const float2 a1 = *(const float2 *)&a.at[q + 1][row + 16 * i + 2 * g];
        return {{a0.x, a0.y, a1.x, a1.y}};
    }

    // Partial sums are stored in the order in which the lanes hold them, 16 rows at a time.
    __device__ int partial_index(int i, int pair, int tile_cols) const {
        return ((row + 16 * i) * tile_cols + 16 * col) / 2 + 32 * pair + lane();
    }

    __device__ void store_partial(double *partial, int tile_cols) const {
#pragma unroll
        for (int e = 0; e < DOWN * 2 * ACROSS; e++) {
            const int i = e / (2 * ACROSS), pair = e % (2 * ACROSS);
            const double *two = &acc[i][pair / 2][pair % 2 * 2];
            ((double2 *)partial)[partial_index(i, pair, tile_cols)] = {two[0], two[1]};
        }
    }

    __device__ void add_partial(const double *partial, int tile_cols) {
#pragma unroll
        for (int e = 0; e < DOWN * 2 * ACROSS; e++) {
            const int i = e / (2 * ACROSS), pair = e % (2 * ACROSS);
            const double2 two = ((const double2 *)partial)[partial_index(i, pair, tile_cols)];
            acc[i][pair / 2][pair % 2 * 2] += two.x;
            acc[i][pair / 2][pair % 2 * 2 + 1] += two.y;
        }
    }

    __device__ void store(const rungs_problem &p, const Tile &tile, Staging &staging) const {
        if (rows_aligned(p.c, p.ldc) && p.n % 4 == 0)
            store_vectorized(p, tile);
        else
            store_through_shared(p, tile, staging);
    }

    __device__ void store_vectorized(const rungs_problem &p, const Tile &tile) const {
        const int g = lane() / 4, t = lane() % 4;
        const auto col_of = [&](int half) { return tile.col + col + 4 * chunk(2 * t + half); };
        const BiasActivation<4> fused[2] = {{p, 0, col_of(0)}, {p, 0, col_of(1)}};
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            float4 *to[4], old[4] = {};
            bool owned[4];
#pragma unroll
            for (int e = 0; e < 4; e++) {
                const int own_row = tile.row + row + 16 * i + 2 * g + e / 2;
                to[e] = (float4 *)(p.c + (own_row * p.ldc + col_of(e % 2)));
                owned[e] = owns(p, tile, own_row, col_of(e % 2));
                if (owned[e] && p.beta != 0.0f) old[e] = old_c(p, to[e]);
            }
            float values[2][2][4];
#pragma unroll
            for (int e = 0; e < 4; e++) {
                const float before[4] = {old[e].x, old[e].y, old[e].z, old[e].w};
#pragma unroll
                for (int j = 0; j < 4; j++)
                    values[e % 2][e / 2][j] = round_output(p, acc[i][j][e], before[j]);
            }
            fused[0].apply(p, values[0]);
            fused[1].apply(p, values[1]);
#pragma unroll
            for (int e = 0; e < 4; e++) {
                const float *four = values[e % 2][e / 2];
                if (owned[e]) *to[e] = {four[0], four[1], four[2], four[3]};
            }
        }
    }

    // Through shared memory, the warp's stores are coalesced whatever C's alignment.
    __device__ void store_through_shared(const rungs_problem &p, const Tile &tile,
                                         Staging &staging) const {
        const int g = lane() / 4, t = lane() % 4;
        const BiasActivation<1> fused(p, 0, tile.col + col + lane());
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
#pragma unroll
            for (int h = 0; h < 2; h++) {
#pragma unroll
                for (int j = 0; j < 8; j++)
                    staging.at[g][4 * chunk(2 * t + j / 4) + j % 4] = acc[i][j % 4][2 * h + j / 4];
                __syncwarp();
                store_staged(p, tile, tile.row + row + 16 * i + h, staging, fused);
                __syncwarp();
            }
        }
    }

    // The staged rows lie 2 apart in C. All of the old values are read before any is replaced, so
    // that the reads overlap.
    __device__ void store_staged(const rungs_problem &p, const Tile &tile, int first_row,
                                 const Staging &staging, const BiasActivation<1> &fused) const {
        const int own_col = tile.col + col + lane();
        float *c = p.c + (first_row * p.ldc + own_col);
        float values[8] = {};
#pragma unroll
        for (int g = 0; g < 8; g++)
            if (p.beta != 0.0f && owns(p, tile, first_row + 2 * g, own_col))
                values[g] = old_c(p, c + p.ldc * 2 * g);
#pragma unroll
        for (int g = 0; g < 8; g++) values[g] = round_output(p, staging.at[g][lane()], values[g]);
        fused.apply(p, values);
#pragma unroll
        for (int g = 0; g < 8; g++)
            if (owns(p, tile, first_row + 2 * g, own_col)) c[p.ldc * 2 * g] = values[g];
    }
};
