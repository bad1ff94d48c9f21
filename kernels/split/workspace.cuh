// What the split's kernels hand to each other, and where it lies in the workspace.
#pragma once
#include <initializer_list>

#include "device/launch.cuh"
#include "split/estimate.h"
#include "split/guard.cuh"

namespace split {

// B is packed as its transpose, so below a "row" is a row of A or a column of B. A block computes
// TILE x TILE outputs, or half as many columns, in steps of BLOCK_K.
constexpr int BLOCK_K = RUNGS_SPLIT_BLOCK_K, TILE = RUNGS_SPLIT_TILE, HALF_TILE = TILE / 2;

// In split-fp16, a cluster's blocks take tiles one above the other, and share their loads of B.
constexpr int CLUSTER = 2;

// What packing found out about a row.
struct alignas(8) Scaling {
    int shift;         // it was multiplied by 2^shift
    float error_bound; // the least sum that can bear what its tiny entries lost
};

// One step of 8 rows, as wgmma reads them. A row has 4 chunks of high halves and then 4 of low
// halves, swizzled as wgmma_descriptor says.
constexpr int ATOM_ROWS = RUNGS_SPLIT_ATOM_ROWS, LOW_CHUNKS = 4;
struct SwizzleAtom {
    uint4 chunks[ATOM_ROWS][8];
};

// A packed operand holds all its atoms for one step, then all for the next, so that one TMA copy
// loads a tile. Rows past the edge, and k past the end, are zeros.
struct Packed {
    SwizzleAtom *atoms;
    Scaling *scalings;
    int atom_count;

    __device__ SwizzleAtom *atom(int step, int index) const {
        return atoms + ((int64_t)step * atom_count + index);
    }
};

// With split-K, one slice's sums for half a tile, still scaled. They lie as wgmma leaves them: the
// first four accumulators of every consumer thread, then the next four, and so on.
struct Partial {
    static constexpr int THREADS = 256, VECTORS = TILE * HALF_TILE / 4;
    float4 at[VECTORS];
};

struct alignas(8) Coordinates {
    int row, col;
};

// Packing sets these to zero.
struct Counts {
    int elements, half_tiles;
    int claimed;       // work items
    int started_later; // the tiles begun after the first wave, for WaveThrottle
};

struct Workspace {
    Packed a, b;
    Counts *counts;
    // What the guard rejected. The order varies from run to run, and changes no result.
    Coordinates *elements, *half_tiles;
    Partial *partials;
    unsigned *wave_scores; // for early rejection; packing sets these to zero too
    int waves;             // how many of those there are: 0 if nothing is rejected early
    int steps;
    int slices, slice_steps; // the last slice may have fewer steps
    size_t bytes;

    __device__ int steps_of(int slice) const {
        return min(slice_steps, steps - slice * slice_steps);
    }

    // Those of every slice, for the half tile with this corner.
    __device__ Partial *partials_at(const rungs_problem &p, int row, int col) const {
        const int half_tile = row / TILE * ceil_div(p.n, HALF_TILE) + col / HALF_TILE;
        return partials + (int64_t)half_tile * slices;
    }
};

// So that the steps fit in an int. No memory holds 8 packed rows of this length anyway.
constexpr int64_t MOST_K = int64_t{1} << 35;

// A shorter tile ends so soon that waiting for the guard's earlier verdicts could delay the next.
constexpr int LEAST_STEPS_TO_REJECT_EARLY = 32;

// With no workspace in the problem, only `bytes` means anything.
inline Workspace lay_out(const rungs_problem &p, const rungs_gpu &gpu) {
    Workspace w = {};
    w.steps = (int)((p.k + BLOCK_K - 1) / BLOCK_K);
    w.slice_steps = max(int(rungs_slice_k(p.k, max(p.plan.slices, 1)) / BLOCK_K), 1);
    w.slices = (w.steps - 1) / w.slice_steps + 1;
    w.a.atom_count = ceil_div(p.m, ATOM_ROWS);
    w.b.atom_count = ceil_div(p.n, ATOM_ROWS);
    const size_t tiles = (size_t)ceil_div(p.m, TILE) * ceil_div(p.n, TILE);
    const size_t half_tiles = (size_t)ceil_div(p.m, TILE) * ceil_div(p.n, HALF_TILE);
    // The guard checks half tiles after split-K, and where the last wave cuts tiles in two.
    const size_t block_tiles =
        w.slices > 1 ? half_tiles : tiles + min(tiles, (size_t)gpu.multiprocessors);
    // With split-K, the guard runs only after the whole product.
    if (w.slices == 1 && w.steps >= LEAST_STEPS_TO_REJECT_EARLY)
        w.waves = int(tiles / max(gpu.multiprocessors / CLUSTER, 1)) + 2;

    const auto take = [&](auto *&array, size_t count) {
        if (p.workspace != nullptr) array = (decltype(+array))((char *)p.workspace + w.bytes);
        w.bytes += (count * sizeof *array + 255) / 256 * 256;
    };
    for (Packed *x : {&w.a, &w.b}) take(x->atoms, (size_t)x->atom_count * w.steps);
    for (Packed *x : {&w.a, &w.b}) take(x->scalings, (size_t)x->atom_count * ATOM_ROWS);
    take(w.counts, 1);
    take(w.elements, block_tiles * MOST_ELEMENTS);
    take(w.half_tiles, half_tiles);
    take(w.wave_scores, w.waves);
    take(w.partials, w.slices > 1 ? half_tiles * w.slices : 0);
    return w;
}

inline size_t packed_bytes(const rungs_problem *p, const rungs_gpu *gpu) {
    return p->k <= MOST_K ? lay_out(*p, *gpu).bytes : SIZE_MAX;
}

// rungs.h promises that the library does not then choose the split. Split-K stays within that too.
inline bool is_mostly_padding(rungs_problem p, const rungs_gpu &gpu) {
    p.plan = {};
    const double operand_bytes = 4.0 * (p.m + p.n) * (double)p.k;
    return (double)packed_bytes(&p, &gpu) > 1.5 * operand_bytes;
}

// The kernels before and after the product.
cudaError_t pack(const rungs_problem &p, const Workspace &w, const rungs_gpu &gpu,
                 cudaStream_t stream);
cudaError_t reduce(const rungs_problem &p, const Workspace &w, cudaStream_t stream);
cudaError_t load_repair(const rungs_problem &p, const rungs_gpu &gpu);
cudaError_t repair(const rungs_problem &p, const Workspace &w, const rungs_gpu &gpu,
                   cudaStream_t stream);

} // namespace split
