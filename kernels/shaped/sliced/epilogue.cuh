// From a block's accumulators in shared memory to C, or to split-K's workspace.
#pragma once
#include "cost/cost.h"
#include "device/batch.cuh"
#include "device/fused_epilogue.cuh"
#include "device/launch.cuh"
#include "shaped/common/split_k.cuh"

__host__ __device__ constexpr int power_of_two_from(int least) {
    int power = 1;
    while (power < least) power *= 2;
    return power;
}

// The part of C that a block has, and its slice of k.
struct BlockTile {
    int product, slice;
    int row, col, rows, cols;
};

// Each of the WARPS_K warps along k has left partial sums for the whole tile. Each of THREADS
// threads reduces them in one column, and in rows that lie STEP apart.
template <typename T, int BLOCK_M, int BLOCK_N, int WARPS_K, int THREADS>
struct Epilogue {
    static constexpr int PITCH = BLOCK_N + 4; // padded against bank conflicts
    static constexpr int LANES = power_of_two_from(BLOCK_N), STEP = THREADS / LANES;
    static constexpr int PADDED_ROWS = ceil_div(BLOCK_M, STEP) * STEP,
                         PARTIAL_TILE = PADDED_ROWS * PITCH;
    static constexpr size_t BYTES = sizeof(T) * WARPS_K * PARTIAL_TILE;

    const rungs_problem &p;
    const BlockTile &tile;
    T *own; // the thread's first sum
    int row, col, rows_left;

    __device__ Epilogue(const rungs_problem &problem, const BlockTile &own_tile, T *acc)
        : p(problem), tile(own_tile) {
        const int down = int(threadIdx.x / LANES), across = int(threadIdx.x % LANES);
        own = acc + (down * PITCH + across);
        row = tile.row + down;
        col = tile.col + across;
        rows_left = across < tile.cols && threadIdx.x < THREADS ? tile.rows - down : 0;
    }

    // The whole block calls this.
    template <bool HAS_CLUSTERS>
    __device__ void finish() const {
        if (p.plan.slices == 1)
            store();
        else if (!HAS_CLUSTERS || p.plan.cluster <= 1)
            leave_in_workspace();
        else if constexpr (HAS_CLUSTERS)
            store_with_cluster();
    }

    __device__ T reduce_warps(int r) const {
        const T *first = own + int64_t{r} * PITCH;
        T total = *first;
#pragma unroll
        for (int warp_k = 1; warp_k < WARPS_K; warp_k++)
            total += first[int64_t{warp_k} * PARTIAL_TILE];
        return total;
    }

    __device__ float *first_output() const { return c_of(p, tile.product) + (row * p.ldc + col); }

    // A batch of rows at a time, so that their reads overlap.
    __device__ void store() const {
        constexpr int OWN = PADDED_ROWS / STEP, BATCH = OWN % 8 == 0   ? 8
                                                        : OWN % 5 == 0 ? 5
                                                        : OWN % 6 == 0 ? 6
                                                                       : OWN;
        const BiasActivation<1> fused(p, tile.product, col);
#pragma unroll 1
        for (int first = 0; first < rows_left; first += BATCH * STEP) {
            float *c = first_output() + first * p.ldc, values[BATCH];
            T totals[BATCH];
            const auto each = [&](auto visit) {
#pragma unroll
                for (int i = 0; i < BATCH; i++)
                    visit(i, p.ldc * (int64_t{i} * STEP), i * STEP < rows_left - first);
            };
            each([&](int i, int64_t, bool) { totals[i] = reduce_warps(first + i * STEP); });
            if (p.beta == 0.0f) {
                each([&](int i, int64_t, bool) { values[i] = output_of<false>(p, totals[i]); });
            } else {
                each([&](int i, int64_t at, bool exists) {
                    values[i] = exists ? old_c(p, c + at) : 0;
                });
                each([&](int i, int64_t, bool) { values[i] = output_of(p, totals[i], values[i]); });
            }
            fused.apply(p, values);
            each([&](int i, int64_t at, bool exists) {
                if (exists) c[at] = values[i];
            });
        }
    }

    __device__ void leave_in_workspace() const {
        T *to = split_k_partials<T>(p, tile.product, tile.slice) + (int64_t{row} * p.n + col);
#pragma unroll 4
        for (int r = 0; r < rows_left; r += STEP, to += int64_t{STEP} * p.n) *to = reduce_warps(r);
    }

    // The cluster's blocks divide the rows among them. Each reads the partial sums of its rows from
    // all the others' shared memory, two rows at a time.
    __device__ void store_with_cluster() const {
        if (WARPS_K > 1) {
#pragma unroll 4
            for (int r = 0; r < rows_left; r += STEP) own[int64_t{r} * PITCH] = reduce_warps(r);
        }
        const BiasActivation<1> fused(p, tile.product, col);
        const auto output = [top = first_output(), ld = p.ldc](int r) { return top + r * ld; };
        cluster_sync();
        const int stride = p.plan.cluster * STEP;
#pragma unroll 1
        for (int r = tile.slice * STEP; r < rows_left; r += 2 * stride) {
            const bool has_second = r + stride < rows_left;
            const int second = has_second ? r + stride : r;
            const float old[2] = {p.beta != 0.0f ? old_c(p, output(r)) : 0,
                                  p.beta != 0.0f ? old_c(p, output(second)) : 0};
            double partials[RUNGS_MOST_CLUSTER][2] = {}, totals[2] = {};
#pragma unroll
            for (int rank = 0; rank < RUNGS_MOST_CLUSTER; rank++) {
                if (rank >= p.plan.cluster) continue;
                const double *theirs = map_shared_rank(own, rank);
                partials[rank][0] = theirs[int64_t{r} * PITCH];
                if (has_second) partials[rank][1] = theirs[int64_t{second} * PITCH];
            }
#pragma unroll
            for (const auto &two : partials) totals[0] += two[0], totals[1] += two[1];
            float values[2] = {round_output(p, totals[0], old[0]),
                               round_output(p, totals[1], old[1])};
            fused.apply(p, values);
            *output(r) = values[0];
            if (has_second) *output(second) = values[1];
        }
        cluster_sync_relaxed();
    }
};
