// The split's epilogue: it applies the guard, undoes the scaling, and stores C.
#pragma once
#include "device/fused_epilogue.cuh"
#include "split/power.cuh"
#include "split/schedule.cuh"

namespace split {

// The guard. A sum must be so large that what the tiny entries of its row and column lost does not
// matter. Unscaled, it must also be under 2^127, so that its error cannot make it overflow.
__device__ inline bool can_keep(float sum, const Scaling &row, const Scaling &col) {
    const int exponent = int(__float_as_uint(fabsf(sum)) >> 23) - 127;
    return fabsf(sum) >= row.error_bound + col.error_bound &&
           exponent - row.shift - col.shift < 127;
}

// If neither its row nor its column needs it, a sum passes: none reaches 2^30 MOST_K = 2^65.
__device__ inline bool needs_check(const Scaling &row) {
    return row.error_bound != 0 || row.shift < -30;
}

// One thread lists a whole tile for the repair kernel.
__device__ inline void reject_tile(const rungs_problem &p, const Workspace &w,
                                   const BlockTile &tile) {
    const int halves = ceil_div(tile.cols, HALF_TILE);
    Coordinates *list = w.half_tiles + atomicAdd(&w.counts->half_tiles, halves);
    list[0] = {tile.row, tile.col};
    if (halves == 2) list[1] = {tile.row, tile.col + HALF_TILE};
    count_recomputed(p, tile.rows * tile.cols);
}

// A finished tile waits here, in shared memory, while the tensor cores go on to the next.
struct Epilogue {
    static constexpr int PER_LANE = TILE / 32, BATCH_ROWS = 4; // a warp takes whole rows

    float acc[TILE][PER_LANE][32];
    Scaling rows[TILE], cols[TILE];
    bool must_check; // whether any of those could fail the guard
    int rejected;
    Coordinates elements[MOST_ELEMENTS];

    // Column 32 j + i. Swizzled, so that the four rows which half a warp writes at once fall in
    // different banks.
    __device__ float &sum(int row, int j, int i) { return acc[row][j][i ^ (row & 3) * 8]; }

    __device__ static int lane() { return int(threadIdx.x % 32); }

    // Where a lane's accumulators i and i + 1 belong, if each warp's wgmmas have 16 rows.
    __device__ float2 &wgmma_pair(int warp, int i) {
        const int row = 16 * warp + lane() / 4, col = lane() % 4 * 2;
        return *(float2 *)&sum(row + i % 4 * 4, i / 16, col + i % 16 / 4 * 8);
    }

    // One warp fetches the scaling of the tile's rows and columns.
    __device__ void prepare(const Workspace &w, const BlockTile &tile) {
        if (lane() == 0) must_check = false, rejected = 0;
        __syncwarp();
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) {
            const int i = lane() + 32 * j;
            const Scaling row = i < tile.rows ? w.a.scalings[tile.row + i] : Scaling{};
            const Scaling col = i < tile.cols ? w.b.scalings[tile.col + i] : Scaling{};
            rows[i] = row;
            cols[i] = col;
            if (needs_check(row) || needs_check(col)) must_check = true;
        }
    }

    // A rejected sum becomes NaN, which no kept one is. The warps share out the rows.
    __device__ void check(const BlockTile &tile, int warp, int warps) {
        if (!must_check) return;
        Scaling own_cols[PER_LANE];
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) own_cols[j] = cols[lane() + 32 * j];

        int own_rejections = 0; // past MOST_ELEMENTS, the whole tile is recomputed
        for (int row = warp; row < tile.rows && own_rejections <= MOST_ELEMENTS; row += warps) {
            bool kept[PER_LANE];
#pragma unroll
            for (int j = 0; j < PER_LANE; j++)
                kept[j] = can_keep(sum(row, j, lane()), rows[row], own_cols[j]);
#pragma unroll
            for (int j = 0; j < PER_LANE; j++) {
                const int col = lane() + 32 * j;
                if (kept[j] || col >= tile.cols) continue;
                sum(row, j, lane()) = NAN;
                own_rejections++;
                const int nth = atomicAdd(&rejected, 1);
                if (nth < MOST_ELEMENTS) elements[nth] = {tile.row + row, tile.col + col};
            }
        }
    }

    __device__ bool rejects_tile() const { return rejected > MOST_ELEMENTS; }

    // One thread lists what was rejected, for the repair kernel.
    __device__ void report(const rungs_problem &p, const Workspace &w,
                           const BlockTile &tile) const {
        if (rejected == 0) return;
        if (rejects_tile()) return reject_tile(p, w, tile);
        Coordinates *list = w.elements + atomicAdd(&w.counts->elements, rejected);
#pragma unroll 1
        for (int i = 0; i < rejected; i++) list[i] = elements[i];
        count_recomputed(p, rejected);
    }

    // Leaves C as it was wherever the repair kernel will write, since beta needs the old value.
    __device__ void store(const rungs_problem &p, const BlockTile &tile, int warp, int warps) {
        if (rejects_tile()) return;
        // Not rows == TILE: ptxas 13.0 folds that into the clamp that gave rows, and gets it wrong.
        const bool stores_all = rejected == 0 && tile.rows * tile.cols == TILE * TILE;
        const BiasActivation<PER_LANE> fused(p, 0, tile.col + lane(), 32);
        PowerOfTwo col_scales[PER_LANE];
#pragma unroll
        for (int j = 0; j < PER_LANE; j++)
            col_scales[j] = power_of_two(-cols[lane() + 32 * j].shift);

#pragma unroll 1
        for (int top = warp * BATCH_ROWS; top < tile.rows; top += warps * BATCH_ROWS) {
            float values[BATCH_ROWS][PER_LANE];
            for_batch([&](int r, int j) { values[r][j] = sum(top + r, j, lane()); });

            unsigned skipped = 0; // a bit for each value
            const auto bit = [](int r, int j) { return 1u << (r * PER_LANE + j); };
            if (!stores_all)
                for_batch([&](int r, int j) {
                    const bool outside = top + r >= tile.rows || lane() + 32 * j >= tile.cols;
                    skipped |= outside || isnan(values[r][j]) ? bit(r, j) : 0;
                });
            for_batch([&](int r, int j) {
                const PowerOfTwo scale = power_of_two(-rows[top + r].shift) * col_scales[j];
                values[r][j] = scale.times(values[r][j]);
            });

            float *corner = p.c + ((tile.row + top) * p.ldc + tile.col + lane());
            const auto output = [&](int r, int j) -> float & {
                return corner[r * p.ldc + int64_t{32} * j];
            };
            if (p.beta == 0.0f)
                for_batch(
                    [&](int r, int j) { values[r][j] = fp32_output<false>(p, values[r][j]); });
            else
                for_batch([&](int r, int j) {
                    const float old = skipped & bit(r, j) ? 0.0f : old_c(p, &output(r, j));
                    values[r][j] = fp32_output(p, values[r][j], old);
                });
            fused.apply(p, values);
            for_batch([&](int r, int j) {
                if (!(skipped & bit(r, j))) output(r, j) = values[r][j];
            });
        }
    }

    // All four steps, for a block whose every thread has written its sums and has nothing else to
    // do.
    __device__ void finish(const rungs_problem &p, const Workspace &w, const BlockTile &tile,
                           int warps) {
        const int warp = (int)threadIdx.x / 32;
        if (warp == 0) prepare(w, tile);
        __syncthreads();
        check(tile, warp, warps);
        __syncthreads();
        if (threadIdx.x == 0) report(p, w, tile);
        store(p, tile, warp, warps);
    }

    // Three warps are too few to hide latency, so each step is done to a whole batch of rows.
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
