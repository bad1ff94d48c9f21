// One warp's part of a tile of C in FP32: its accumulators, its inner loop and its epilogue.
#pragma once
#include "device/sm80/shared_tile.cuh"
#include "device/tile_scheduler.cuh"

// The 32 lanes are arranged 4 down by 8 across, each with 4 x 4 outputs, and that pattern repeats
// until a thread has THREAD_M x THREAD_N accumulators. One 16-byte read by the warp then touches
// only 4 or 8 neighbouring float4s of shared memory, which are broadcast with no bank conflict.
template <int THREAD_M, int THREAD_N>
struct WarpTile {
    static constexpr int LANES_DOWN = 4, LANES_ACROSS = 8;
    static constexpr int WARP_M = LANES_DOWN * THREAD_M, WARP_N = LANES_ACROSS * THREAD_N;
    static_assert(THREAD_M % 4 == 0 && THREAD_N % 4 == 0, "threads hold whole 4 x 4 squares");

    // The warp's buffer in shared memory for the epilogue: a row of C from each row of lanes.
    struct alignas(16) Staging {
        float at[LANES_DOWN][WARP_N];
    };

    // A thread's values of A and of B at one k.
    struct alignas(16) Fragments {
        float a[THREAD_M], b[THREAD_N];
    };

    int row, col; // the warp's corner in the block's tile
    float acc[THREAD_M][THREAD_N] = {};

    // Each four consecutive lanes form a 2 x 2 square, which shared memory serves fastest.
    __device__ static int lane() { return (int)(threadIdx.x % 32); }
    __device__ static int lane_row() { return lane() / 16 * 2 + lane() % 2; }
    __device__ static int lane_col() { return lane() / 2 % 8; }

    __device__ Fragments fetch(const float *a_at_k, const float *b_at_k) const {
        Fragments f;
#pragma unroll
        for (int i = 0; i < THREAD_M; i += 4)
            *(float4 *)&f.a[i] = *(const float4 *)&a_at_k[row + 4 * lane_row() + i * LANES_DOWN];
#pragma unroll
        for (int j = 0; j < THREAD_N; j += 4)
            *(float4 *)&f.b[j] = *(const float4 *)&b_at_k[col + 4 * lane_col() + j * LANES_ACROSS];
        return f;
    }

    // An FMA has three operands, and the register file supplies two a cycle. The third comes from
    // the reuse cache if the previous FMA had it too, and in a zigzag order one always does.
    __device__ void add_outer_product(const Fragments &f) {
#pragma unroll
        for (int i = 0; i < THREAD_M; i++) {
#pragma unroll
            for (int step = 0; step < THREAD_N; step++) {
                const int j = i % 2 == 0 ? step : THREAD_N - 1 - step;
                acc[i][j] = fmaf(f.a[i], f.b[j], acc[i][j]);
            }
        }
    }

    // The fragments for the next k are fetched while those for this one are multiplied. UNROLL
    // pairs of k make one trip of the loop, which must stay small enough for the instruction cache.
    template <int UNROLL, int BLOCK_M, int BLOCK_N, int BLOCK_K>
    __device__ void multiply(const SharedTile<BLOCK_M, BLOCK_K> &a,
                             const SharedTile<BLOCK_N, BLOCK_K> &b) {
        static_assert(BLOCK_K % 2 == 0, "k is taken in pairs");
        Fragments even = fetch(a.at[0], b.at[0]);
#pragma unroll UNROLL
        for (int q = 0; q < BLOCK_K - 2; q += 2) {
            const Fragments odd = fetch(a.at[q + 1], b.at[q + 1]);
            add_outer_product(even);
            even = fetch(a.at[q + 2], b.at[q + 2]);
            add_outer_product(odd);
        }
        const Fragments last = fetch(a.at[BLOCK_K - 1], b.at[BLOCK_K - 1]);
        add_outer_product(even);
        add_outer_product(last);
    }

    // The accumulators pass through shared memory, so that the warp's stores are coalesced whatever
    // C's alignment.
    //
    // They go in with neighbours swapped, for the inner loop's sake. The register file's two banks
    // hold the even and the odd registers, and a float4 is four registers in order. Unswapped,
    // acc[i][j] would share a bank with b[j], and the FMA that reads both would stall.
    __device__ void store(const rungs_problem &p, const Tile &tile, Staging &staging) const {
        if (p.beta == 0.0f)
            store_rows<false>(p, tile, staging);
        else
            store_rows<true>(p, tile, staging);
    }

    template <bool READS_C>
    __device__ void store_rows(const rungs_problem &p, const Tile &tile, Staging &staging) const {
        const int row0 = tile.row + row, col0 = tile.col + col + lane();
        float *corner = p.c + (row0 * p.ldc + col0);
#pragma unroll
        for (int i = 0; i < THREAD_M; i++) {
#pragma unroll
            for (int j = 0; j < THREAD_N; j += 4) {
                const float *s = &acc[i][j];
                *(float4 *)&staging.at[lane_row()][4 * lane_col() + j * LANES_ACROSS] = {
                    s[1], s[0], s[3], s[2]};
            }
            __syncwarp();

            // Visits this lane's outputs among the staged rows, which lie 4 apart in C.
            const auto for_each_output = [&](auto visit) {
#pragma unroll
                for (int r = 0; r < LANES_DOWN; r++) {
                    const int down = i / 4 * 4 * LANES_DOWN + i % 4 + 4 * r;
                    auto *c = corner + down * p.ldc;
#pragma unroll
                    for (int j = 0; j < WARP_N; j += 32)
                        visit(r, j, c + j, owns(p, tile, row0 + down, col0 + j));
                }
            };
            // All of the old values are read before any is replaced, so that the reads overlap.
            float values[LANES_DOWN][WARP_N / 32];
            for_each_output([&](int r, int j, const float *c, bool own) {
                const float staged = staging.at[r][j + (lane() ^ 1)];
                values[r][j / 32] = fp32_output<READS_C>(p, staged, READS_C && own ? *c : 0.0f);
            });
            for_each_output([&](int r, int j, float *c, bool own) {
                if (own) *c = values[r][j / 32];
            });
            __syncwarp();
        }
    }
};
