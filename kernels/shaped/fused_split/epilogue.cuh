// From a warp's accumulators, through shared memory, to C or to split-K's reduction.
#pragma once
#include "device/fused_epilogue.cuh"
#include "shaped/common/split_k.cuh"
#include "shaped/fused_split/work.cuh"

namespace fused {

template <typename T, int COUNT>
struct alignas(sizeof(T) * COUNT) Vector {
    T at[COUNT];
};

// A warp has 16 rows of the wide operand. It stores its sums as subtiles, each for 32 rows of the
// thin one.
constexpr int WARP_WIDE = 16, CONSUMER_WARPS = WIDE / WARP_WIDE;
constexpr int SUBTILE_THIN = 32, SUBTILE_SUMS = WARP_WIDE * SUBTILE_THIN / 32; // of a lane

// Where an MMA leaves a lane's accumulator i, within the warp's tile.
__device__ inline int wide_of(int lane, int i) {
    return lane / 4 + i % 4 / 2 * 8;
}
__device__ inline int thin_of(int lane, int i) {
    return lane % 4 * 2 + i / 4 * 8 + i % 2;
}

// A subtile's place in C. In shared memory it has C's layout, padded against bank conflicts.
struct Subtile {
    static constexpr int PITCH = SUBTILE_THIN + 8, TRANSPOSED_PITCH = WARP_WIDE + 4;
    static constexpr int FLOATS = WARP_WIDE * PITCH;
    static_assert(FLOATS == SUBTILE_THIN * TRANSPOSED_PITCH);

    bool transposed;
    int product, slice, row, col;

    __device__ Subtile(const Params &params, const Work &work, int warp, int nth)
        : transposed(params.from.b_is_wide), product(work.product), slice(work.slice) {
        const int wide = work.wide + warp * WARP_WIDE, thin = work.thin + nth * SUBTILE_THIN;
        row = transposed ? thin : wide;
        col = transposed ? wide : thin;
    }
};

// T is float, or double for sums that were recomputed.
template <typename T>
__device__ void stage(T *to, bool transposed, const T *sums) {
    const int lane = (int)threadIdx.x % 32;
    if (transposed) {
#pragma unroll
        for (int i = 0; i < SUBTILE_SUMS; i++)
            to[thin_of(lane, i) * Subtile::TRANSPOSED_PITCH + wide_of(lane, i)] = sums[i];
    } else {
        using Pair = Vector<T, 2>;
#pragma unroll
        for (int i = 0; i < SUBTILE_SUMS; i += 2)
            *(Pair *)&to[wide_of(lane, i) * Subtile::PITCH + thin_of(lane, i)] = {sums[i],
                                                                                  sums[i + 1]};
    }
}

// The way back, for adding slices in FP64.
template <typename T>
__device__ void add_staged(double (&totals)[SUBTILE_SUMS], bool transposed, const T *from) {
    const int lane = (int)threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < SUBTILE_SUMS; i++)
        totals[i] +=
            from[transposed ? thin_of(lane, i) * Subtile::TRANSPOSED_PITCH + wide_of(lane, i)
                            : wide_of(lane, i) * Subtile::PITCH + thin_of(lane, i)];
}

// How a warp's lanes lie over a subtile, along its rows, when each takes VECTOR outputs at a time.
template <int VECTOR>
struct Passes {
    static constexpr int COUNT = SUBTILE_SUMS / VECTOR;
    int row, col;         // in C, of the first pass
    int apart, rows_left; // between the passes; in C, from the first pass on
    int first, stride;    // in shared memory

    __device__ Passes(const rungs_problem &p, const Subtile &tile) {
        constexpr int LANES = SUBTILE_THIN / VECTOR, TRANSPOSED_LANES = WARP_WIDE / VECTOR;
        const int lane = (int)threadIdx.x % 32;
        const int r = tile.transposed ? lane / TRANSPOSED_LANES : lane / LANES;
        const int c = (tile.transposed ? lane % TRANSPOSED_LANES : lane % LANES) * VECTOR;
        row = tile.row + r;
        col = tile.col + c;
        apart = tile.transposed ? 32 / TRANSPOSED_LANES : 32 / LANES;
        rows_left = col < p.n ? p.m - row : 0;
        first = r * (tile.transposed ? Subtile::TRANSPOSED_PITCH : Subtile::PITCH) + c;
        stride = 32 / LANES * Subtile::PITCH;
    }

    // Calls visit(pass, address) for the lane's outputs that the matrix has.
    template <typename T, typename Visit>
    __device__ void for_outputs(T *matrix, int64_t ld, Visit visit) const {
        T *output = matrix + (row * ld + col); // NOLINT(misc-const-correctness): one visit writes
#pragma unroll
        for (int pass = 0; pass < COUNT; pass++, output += apart * ld)
            if (pass * apart < rows_left) visit(pass, output);
    }
};

// Adds up a subtile's slices in order, and writes it to C. slice_at(i) gives the staged sums of
// each.
template <int VECTOR, typename SliceAt>
__device__ void store_passes(const rungs_problem &p, const Subtile &tile, float *c, int slices,
                             SliceAt slice_at) {
    using Floats = Vector<float, VECTOR>;
    constexpr int COUNT = Passes<VECTOR>::COUNT;
    const Passes<VECTOR> lanes(p, tile);
    const BiasActivation<VECTOR> fused(p, tile.product, lanes.col);
    Floats old[COUNT] = {};
    float totals[COUNT][VECTOR] = {};
    if (p.beta != 0.0f)
        lanes.for_outputs(c, p.ldc, [&](int pass, const float *output) {
            old[pass] = old_c(p, (const Floats *)output);
        });
#pragma unroll 2
    for (int slice = 0; slice < slices; slice++) {
        const float *sums = slice_at(slice) + lanes.first;
#pragma unroll
        for (int pass = 0; pass < COUNT; pass++) {
            const Floats part = *(const Floats *)&sums[pass * lanes.stride];
#pragma unroll
            for (int e = 0; e < VECTOR; e++) totals[pass][e] += part.at[e];
        }
    }
#pragma unroll
    for (int i = 0; i < SUBTILE_SUMS; i++) {
        float &total = totals[i / VECTOR][i % VECTOR];
        total = fp32_output(p, total, old[i / VECTOR].at[i % VECTOR]);
    }
    fused.apply(p, totals);
    lanes.for_outputs(c, p.ldc, [&](int pass, float *output) {
        Floats values;
#pragma unroll
        for (int e = 0; e < VECTOR; e++) values.at[e] = totals[pass][e];
        *(Floats *)output = values;
    });
}

template <typename SliceAt>
__device__ void store(const rungs_problem &p, const Subtile &tile, int slices, SliceAt slice_at) {
    float *c = c_of(p, tile.product);
    if (rows_aligned(c, p.ldc) && p.n % 4 == 0)
        store_passes<4>(p, tile, c, slices, slice_at);
    else
        store_passes<1>(p, tile, c, slices, slice_at);
}

// The workspace holds doubles, since a recomputed slice's sum may be too large for a float.
__device__ inline void leave_in_workspace(const rungs_problem &p, const Subtile &tile,
                                          const float *staged) {
    const Passes<1> lanes(p, tile);
    lanes.for_outputs(
        split_k_partials<double>(p, tile.product, tile.slice), p.n,
        [&](int pass, double *to) { *to = staged[lanes.first + pass * lanes.stride]; });
}

// Writes a subtile's recomputed sums, which lie as an MMA leaves them, to C or to the workspace.
__device__ inline void store_doubles(const rungs_problem &p, const Subtile &tile,
                                     const double *sums) {
    const auto for_outputs = [&](auto *matrix, int64_t ld, auto visit) {
        const int lane = (int)threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < SUBTILE_SUMS; i++) {
            const int wide = wide_of(lane, i), thin = thin_of(lane, i);
            const int row = tile.row + (tile.transposed ? thin : wide);
            const int col = tile.col + (tile.transposed ? wide : thin);
            if (row < p.m && col < p.n) visit(i, col, matrix[row * ld + col]);
        }
    };
    if (p.plan.slices > 1 && p.plan.cluster <= 1)
        return for_outputs(split_k_partials<double>(p, tile.product, tile.slice), p.n,
                           [&](int i, int, double &to) { to = sums[i]; });
    float *c = c_of(p, tile.product), values[SUBTILE_SUMS] = {};
    if (p.beta != 0.0f)
        for_outputs(c, p.ldc,
                    [&](int i, int, const float &output) { values[i] = old_c(p, &output); });
#pragma unroll
    for (int i = 0; i < SUBTILE_SUMS; i++) values[i] = round_output(p, sums[i], values[i]);
    if (has_bias_or_activation(p))
        for_outputs(c, p.ldc, [&](int i, int col, const float &) {
            BiasActivation<1>(p, tile.product, col).apply(p, values[i]);
        });
    for_outputs(c, p.ldc, [&](int i, int, float &output) { output = values[i]; });
}

// A warp's sums for one slice, which wait in shared memory for its cluster to add them up.
template <int THIN>
struct PartialSums {
    static constexpr int SUBTILES = THIN / SUBTILE_THIN;
    union {
        alignas(16) float floats[SUBTILES][Subtile::FLOATS];
        double doubles[SUBTILES][Subtile::FLOATS];
    };
    bool are_doubles;
};

// The cluster's warps divide the tile's subtiles among them.
template <int THIN>
__device__ void reduce_cluster(const Params &params, const Work &work,
                               PartialSums<THIN> (&partials)[CONSUMER_WARPS], int warp) {
    const rungs_problem &p = params.p;
    const int blocks = p.plan.cluster, lane = (int)threadIdx.x % 32;
#pragma unroll 1
    for (int i = warp * blocks + work.slice; i < CONSUMER_WARPS * PartialSums<THIN>::SUBTILES;
         i += CONSUMER_WARPS * blocks) {
        const int nth = i / CONSUMER_WARPS;
        const Subtile tile(params, work, i % CONSUMER_WARPS, nth);
        const auto of = [&](int rank) {
            return map_shared_rank(&partials[i % CONSUMER_WARPS], rank);
        };
        if (!__any_sync(~0u, lane < blocks && of(lane)->are_doubles)) {
            store(p, tile, blocks, [&](int rank) { return of(rank)->floats[nth]; });
            continue;
        }
        double totals[SUBTILE_SUMS] = {};
#pragma unroll 1
        for (int rank = 0; rank < blocks; rank++) {
            if (of(rank)->are_doubles)
                add_staged(totals, tile.transposed, of(rank)->doubles[nth]);
            else
                add_staged(totals, tile.transposed, of(rank)->floats[nth]);
        }
        store_doubles(p, tile, totals);
    }
}

// Sends a warp's sums for its slice to wherever the plan adds the slices up.
template <int COUNT>
__device__ void finish(const Params &params, const Work &work, int warp, const float (&sums)[COUNT],
                       PartialSums<2 * COUNT> &partial, float *staged) {
    constexpr int SUBTILES = COUNT / SUBTILE_SUMS;
    const rungs_problem &p = params.p;
    if (p.plan.cluster > 1 && threadIdx.x % 32 == 0) partial.are_doubles = false;
#pragma unroll 1
    for (int nth = 0; nth < SUBTILES; nth++) {
        const Subtile tile(params, work, warp, nth);
        // Registers cannot be indexed, and unrolling the whole loop would make the code long.
#pragma unroll
        for (int i = 0; i < SUBTILES; i++)
            if (i == nth)
                stage(p.plan.cluster > 1 ? partial.floats[i] : staged, tile.transposed,
                      &sums[i * SUBTILE_SUMS]);
        if (p.plan.cluster > 1) continue;
        __syncwarp();
        if (p.plan.slices > 1)
            leave_in_workspace(p, tile, staged);
        else
            store(p, tile, 1, [&](int) { return staged; });
        __syncwarp();
    }
}

// The same for sums that were recomputed.
template <int COUNT>
__device__ void finish(const Params &params, const Work &work, int warp,
                       const double (&sums)[COUNT], PartialSums<2 * COUNT> &partial) {
    const bool has_cluster = params.p.plan.cluster > 1;
    if (has_cluster && threadIdx.x % 32 == 0) partial.are_doubles = true;
#pragma unroll
    for (int nth = 0; nth < COUNT / SUBTILE_SUMS; nth++) {
        const Subtile tile(params, work, warp, nth);
        const double *own = &sums[nth * SUBTILE_SUMS];
        if (has_cluster)
            stage(partial.doubles[nth], tile.transposed, own);
        else
            store_doubles(params.p, tile, own);
    }
}

} // namespace fused
