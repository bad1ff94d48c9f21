// One warp's part of a tile of C in FP32: its accumulators, its inner loop and its epilogue.
#pragma once
#include "device/fused_epilogue.cuh"
#include "device/ptx.cuh"
#include "device/tile_scheduler.cuh"

// The 32 lanes are arranged 4 down by 8 across, each with 4 x 4 outputs, and that pattern repeats
// until a thread has THREAD_M x THREAD_N accumulators. One 16-byte read by the warp then touches
// only 4 or 8 neighbouring float4s of shared memory, which are broadcast with no bank conflict.
// For a thin tile, the lanes can also be 2 by 16, or 1 by 32.
template <int THREAD_M, int THREAD_N, int LANES_DOWN = 4>
struct WarpTile {
    static constexpr int LANES_ACROSS = 32 / LANES_DOWN;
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
    __device__ static int lane_row() {
        return LANES_DOWN == 1 ? 0 : lane() / (2 * LANES_ACROSS) * 2 + lane() % 2;
    }
    __device__ static int lane_col() {
        return LANES_DOWN == 1 ? lane() : lane() / 2 % LANES_ACROSS;
    }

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
    template <bool IN_ORDER = false>
    __device__ void add_outer_product(const Fragments &f) {
#pragma unroll
        for (int i = 0; i < THREAD_M; i++) {
#pragma unroll
            for (int step = 0; step < THREAD_N; step++) {
                const int j = i % 2 == 0 ? step : THREAD_N - 1 - step;
                acc[i][j] =
                    IN_ORDER ? fma_rn(f.a[i], f.b[j], acc[i][j]) : fmaf(f.a[i], f.b[j], acc[i][j]);
            }
        }
    }

    // To save registers, the compiler would move loads down to their first use, and mix the FMAs of
    // one k with the next's, which spoils the zigzag. In rung 7 that costs a tenth of the speed.
    __device__ void add_outer_product_in_order(const Fragments &f) {
        add_outer_product<true>(f);
        scheduling_barrier();
    }

    // The fragments for the next k are fetched while those for this one are multiplied. UNROLL
    // pairs of k make one trip of the loop, which must stay small enough for the instruction cache.
    template <int UNROLL, typename TileA, typename TileB>
    __device__ void multiply(const TileA &a, const TileB &b) {
        constexpr int BLOCK_K = sizeof a.at / sizeof *a.at;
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

    // Accumulators are stored with neighbours swapped, for the inner loop's sake. The register
    // file's two banks hold the even and the odd registers, and a float4 is four registers in
    // order. Unswapped, acc[i][j] would share a bank with b[j], and the FMA that reads both would
    // stall.
    __device__ float4 swapped(int i, int j) const {
        return {acc[i][j + 1], acc[i][j], acc[i][j + 3], acc[i][j + 2]};
    }

    // Partial sums are stored in the order in which the lanes hold them, 4 of a thread's rows at a
    // time.
    __device__ int partial_index(int i, int j, int tile_cols) const {
        return ((row + i / 4 * 4 * LANES_DOWN) * tile_cols + 4 * LANES_DOWN * col) / 4 +
               32 * (j + i % 4) + lane();
    }

    __device__ void store_partial(float *partial, int tile_cols) const {
#pragma unroll
        for (int e = 0; e < THREAD_M * THREAD_N; e += 4) {
            const int i = e / THREAD_N, j = e % THREAD_N;
            ((float4 *)partial)[partial_index(i, j, tile_cols)] = swapped(i, j);
        }
    }

    __device__ void add_partial(const float *partial, int tile_cols) {
#pragma unroll
        for (int e = 0; e < THREAD_M * THREAD_N; e += 4) {
            const int i = e / THREAD_N, j = e % THREAD_N;
            const float4 four = ((const float4 *)partial)[partial_index(i, j, tile_cols)];
            acc[i][j + 1] += four.x, acc[i][j] += four.y;
            acc[i][j + 3] += four.z, acc[i][j + 2] += four.w;
        }
    }

    // The accumulators pass through shared memory, so that the warp's stores are coalesced whatever
    // C's alignment. The bias and activation have a copy of their own, so the others stay short.
    template <bool IS_PLAIN = false>
    __device__ void store(const rungs_problem &p, const Tile &tile, Staging &staging) const {
        if (!IS_PLAIN && has_bias_or_activation(p))
            store_rows<true, false, true>(p, tile, staging);
        else if (p.beta == 0.0f)
            store_rows<false, IS_PLAIN>(p, tile, staging);
        else
            store_rows<true, IS_PLAIN>(p, tile, staging);
    }

    template <bool READS_C, bool IS_PLAIN, bool FUSES = false>
    __device__ void store_rows(const rungs_problem &p, const Tile &tile, Staging &staging) const {
        const int row0 = tile.row + row, col0 = tile.col + col + lane();
        float *corner = p.c + (row0 * p.ldc + col0);
        const BiasActivation<WARP_N / 32> fused(p, 0, col0, 32);
#pragma unroll
        for (int i = 0; i < THREAD_M; i++) {
#pragma unroll
            for (int j = 0; j < THREAD_N; j += 4)
                *(float4 *)&staging.at[lane_row()][4 * lane_col() + j * LANES_ACROSS] =
                    swapped(i, j);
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
                const bool reads = READS_C && own && (!FUSES || p.beta != 0.0f);
                values[r][j / 32] =
                    fp32_output<READS_C>(p, staged, reads ? (IS_PLAIN ? *c : old_c(p, c)) : 0.0f);
            });
            if (FUSES) fused.apply(p, values);
            for_each_output([&](int r, int j, float *c, bool own) {
                if (own) *c = values[r][j / 32];
            });
            __syncwarp();
        }
    }
};
