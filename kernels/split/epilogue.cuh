// From a tile's scaled sums to C: the range guard, the scales undone, alpha and beta.
#pragma once
#include "device/ptx.cuh"
#include "split/power.cuh"
#include "split/schedule.cuh"

namespace split {

// The guard. A sum must be large enough to drown what the tiny entries of its row and column lost.
// Unscaled, it must also be under 2^127, so that its error cannot be what makes it overflow.
__device__ inline bool can_keep(float sum, const Line &row, const Line &col) {
    const int exponent = int(__float_as_uint(fabsf(sum)) >> 23) - 127;
    return fabsf(sum) >= row.doubt + col.doubt && exponent - row.shift - col.shift < 127;
}

// Between two lines that are not doubtful, every sum is kept: none reaches 2^30 MOST_K = 2^65.
__device__ inline bool is_doubtful(const Line &line) {
    return line.doubt != 0 || line.shift < -30;
}

// A finished tile waits here, in shared memory, while the tensor cores go on to the next.
struct Epilogue {
    static constexpr int PER_LANE = TILE / 32, BATCH_ROWS = 4; // a warp takes whole rows

    float sums[TILE][PER_LANE][32];
    Line rows[TILE], cols[TILE];
    bool in_doubt; // whether those lines give the guard any reason to look
    int rejected;
    Place singles[MOST_SINGLES];

    // Column 32 j + i. Swizzled, so that the four rows which half a warp writes at once fall in
    // different banks.
    __device__ float &sum(int row, int j, int i) { return sums[row][j][i ^ (row & 3) * 8]; }

    __device__ static int lane() { return int(threadIdx.x % 32); }

    // One warp prepares for a piece.
    __device__ void prepare(const Workspace &w, const Piece &piece) {
        if (lane() == 0) in_doubt = false, rejected = 0;
        __syncwarp();
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) {
            const int i = lane() + 32 * j;
            const Line row = i < piece.rows ? w.a.lines[piece.row + i] : Line{};
            const Line col = i < piece.cols ? w.b.lines[piece.col + i] : Line{};
            rows[i] = row;
            cols[i] = col;
            if (is_doubtful(row) || is_doubtful(col)) in_doubt = true;
        }
    }

    // A rejected sum becomes NaN, which no kept one is. The warps share out the rows.
    __device__ void judge(const Piece &piece, int warp, int warps) {
        if (!in_doubt) return;
        Line own_cols[PER_LANE];
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) own_cols[j] = cols[lane() + 32 * j];

        int own_rejections = 0; // past MOST_SINGLES, the tile's fate is settled
        for (int row = warp; row < piece.rows && own_rejections <= MOST_SINGLES; row += warps) {
            bool kept[PER_LANE];
#pragma unroll
            for (int j = 0; j < PER_LANE; j++)
                kept[j] = can_keep(sum(row, j, lane()), rows[row], own_cols[j]);
#pragma unroll
            for (int j = 0; j < PER_LANE; j++) {
                const int col = lane() + 32 * j;
                if (kept[j] || col >= piece.cols) continue;
                sum(row, j, lane()) = NAN;
                own_rejections++;
                const int nth = atomicAdd(&rejected, 1);
                if (nth < MOST_SINGLES) singles[nth] = {piece.row + row, piece.col + col};
            }
        }
    }

    // One thread lists what was rejected, for the repair kernel.
    __device__ void report(const rungs_problem &p, const Workspace &w, const Piece &piece) const {
        if (rejected == 0) return;
        const bool few = rejected <= MOST_SINGLES;
        if (few) {
            Place *list = w.singles + atomicAdd(&w.counts->singles, rejected);
#pragma unroll 1
            for (int i = 0; i < rejected; i++) list[i] = singles[i];
        } else {
            const int halves = ceil_div(piece.cols, HALF_TILE);
            Place *list = w.half_tiles + atomicAdd(&w.counts->half_tiles, halves);
            list[0] = {piece.row, piece.col};
            if (halves == 2) list[1] = {piece.row, piece.col + HALF_TILE};
        }
        if (p.recomputed != nullptr)
            atomicAdd((unsigned long long *)p.recomputed,
                      (unsigned long long)(few ? rejected : piece.rows * piece.cols));
    }

    // Leaves C as it was wherever the repair kernel will write, since beta needs the old value.
    __device__ void store(const rungs_problem &p, const Piece &piece, int warp, int warps) {
        if (rejected > MOST_SINGLES) return;
        // Not rows == TILE: ptxas 13.0 folds that into the clamp that gave rows, and gets it wrong.
        const bool stores_all = rejected == 0 && piece.rows * piece.cols == TILE * TILE;
        Power col_scales[PER_LANE];
#pragma unroll
        for (int j = 0; j < PER_LANE; j++)
            col_scales[j] = power_of_two(-cols[lane() + 32 * j].shift);

#pragma unroll 1
        for (int top = warp * BATCH_ROWS; top < piece.rows; top += warps * BATCH_ROWS) {
            float values[BATCH_ROWS][PER_LANE];
            for_batch([&](int r, int j) { values[r][j] = sum(top + r, j, lane()); });

            unsigned skipped = 0; // a bit for each value
            const auto bit = [](int r, int j) { return 1u << (r * PER_LANE + j); };
            if (!stores_all)
                for_batch([&](int r, int j) {
                    const bool outside = top + r >= piece.rows || lane() + 32 * j >= piece.cols;
                    skipped |= outside || isnan(values[r][j]) ? bit(r, j) : 0;
                });
            for_batch([&](int r, int j) {
                const Power scale = power_of_two(-rows[top + r].shift) * col_scales[j];
                values[r][j] = p.alpha * scale.times(values[r][j]);
            });

            float *corner = p.c + ((piece.row + top) * p.ldc + piece.col + lane());
            const auto output = [&](int r, int j) -> float & {
                return corner[r * p.ldc + int64_t{32} * j];
            };
            if (p.beta != 0.0f)
                for_batch([&](int r, int j) {
                    const float old = skipped & bit(r, j) ? 0.0f : output(r, j);
                    values[r][j] = fmaf(p.beta, old, values[r][j]);
                });
            for_batch([&](int r, int j) {
                if (!(skipped & bit(r, j))) output(r, j) = values[r][j];
            });
        }
    }

    // Three warps hide no latency, so each does one thing to a whole batch before the next.
    template <typename Visit>
    __device__ static void for_batch(Visit visit) {
#pragma unroll
        for (int r = 0; r < BATCH_ROWS; r++) {
#pragma unroll
            for (int j = 0; j < PER_LANE; j++) visit(r, j);
        }
    }
};

} // namespace split
