// From a tile's scaled sums to C: the range guard, the scales undone, alpha and beta.
#pragma once
#include "device/ptx.cuh"
#include "split/power.cuh"
#include "split/schedule.cuh"

namespace split {

// A finished tile waits here, in shared memory, while the tensor cores go on to the next.
struct Epilogue {
    static constexpr int PER_LANE = TILE / 32; // a warp takes a row at a time

    float sums[TILE][TILE];
    Line rows[TILE], cols[TILE];
    bool in_doubt; // whether any of those lines is
    int rejected;
    Place singles[MOST_SINGLES];

    // Swizzled, so that the four rows which half a warp writes at once fall in different banks.
    __device__ float &sum(int row, int col) { return sums[row][col ^ row % 4 * 8]; }

    __device__ static int lane() { return (int)threadIdx.x % 32; }

    // One warp prepares for a piece.
    __device__ void prepare(const Workspace &w, const Piece &piece) {
        if (lane() == 0) in_doubt = false, rejected = 0;
        __syncwarp();
#pragma unroll
        for (int i = lane(); i < TILE; i += 32) {
            const Line row = i < piece.rows ? w.a.lines[piece.row + i] : Line{};
            const Line col = i < piece.cols ? w.b.lines[piece.col + i] : Line{};
            rows[i] = row;
            cols[i] = col;
            if (row.doubt + col.doubt != 0) in_doubt = true;
        }
    }

    // The guard. A rejected sum becomes NaN, which no kept one is. The warps share out the rows.
    __device__ void judge(const Piece &piece, int warp, int warps) {
        if (!in_doubt) return;
        float doubts[PER_LANE];
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) doubts[j] = cols[lane() + 32 * j].doubt;

        int own_rejections = 0; // past MOST_SINGLES, the tile's fate is settled
        for (int row = warp; row < piece.rows && own_rejections <= MOST_SINGLES; row += warps) {
            bool kept[PER_LANE];
#pragma unroll
            for (int j = 0; j < PER_LANE; j++)
                kept[j] = fabsf(sum(row, lane() + 32 * j)) >= rows[row].doubt + doubts[j];
#pragma unroll
            for (int j = 0; j < PER_LANE; j++) {
                const int col = lane() + 32 * j;
                if (kept[j] || col >= piece.cols) continue;
                sum(row, col) = NAN;
                own_rejections++;
                const int nth = atomicAdd(&rejected, 1);
                if (nth < MOST_SINGLES) singles[nth] = {piece.row + row, piece.col + col};
            }
        }
    }

    // One thread lists what was rejected, for the repair kernel.
    __device__ void report(const rungs_problem &p, const Repairs &repairs,
                           const Piece &piece) const {
        if (rejected == 0) return;
        const bool few = rejected <= MOST_SINGLES;
        if (few) {
            Place *list = repairs.singles + atomicAdd(&repairs.counts->singles, rejected);
#pragma unroll 1
            for (int i = 0; i < rejected; i++) list[i] = singles[i];
        } else {
            const int halves = ceil_div(piece.cols, HALF_TILE);
            Place *list = repairs.half_tiles + atomicAdd(&repairs.counts->half_tiles, halves);
            for (int i = 0; i < halves; i++) list[i] = {piece.row, piece.col + i * HALF_TILE};
        }
        if (p.recomputed != nullptr)
            atomicAdd((unsigned long long *)p.recomputed,
                      (unsigned long long)(few ? rejected : piece.rows * piece.cols));
    }

    // Leaves C as it was wherever the repair kernel will write, since beta needs the old value.
    __device__ void store(const rungs_problem &p, const Piece &piece, int warp, int warps) {
        if (rejected > MOST_SINGLES) return;
        if (p.beta == 0.0f)
            store_rows<false>(p, piece, warp, warps);
        else
            store_rows<true>(p, piece, warp, warps);
    }

    template <bool READS_C>
    __device__ void store_rows(const rungs_problem &p, const Piece &piece, int warp, int warps) {
        constexpr int ROWS_AT_ONCE = 4; // so that their reads overlap
        Power col_scales[PER_LANE];
#pragma unroll
        for (int j = 0; j < PER_LANE; j++)
            col_scales[j] = power_of_two(-cols[lane() + 32 * j].shift);

        for (int top = warp * ROWS_AT_ONCE; top < piece.rows; top += warps * ROWS_AT_ONCE) {
            float *corner = p.c + ((piece.row + top) * p.ldc + piece.col + lane());
            const auto for_each_output = [&](auto visit) {
#pragma unroll
                for (int r = 0; r < ROWS_AT_ONCE; r++) {
#pragma unroll
                    for (int j = 0; j < PER_LANE; j++)
                        visit(r, j, corner + r * p.ldc + 32 * j,
                              top + r < piece.rows && lane() + 32 * j < piece.cols);
                }
            };
            float old[ROWS_AT_ONCE][PER_LANE];
            if (READS_C)
                for_each_output(
                    [&](int r, int j, const float *c, bool own) { old[r][j] = own ? *c : 0.0f; });
            for_each_output([&](int r, int j, float *c, bool own) {
                const float scaled = sum(top + r, lane() + 32 * j);
                const Power scale = power_of_two(-rows[top + r].shift) * col_scales[j];
                const float product = p.alpha * scale.times(scaled);
                const float value = READS_C ? fmaf(p.beta, old[r][j], product) : product;
                if (own && !isnan(scaled)) *c = value;
            });
        }
    }
};

} // namespace split
