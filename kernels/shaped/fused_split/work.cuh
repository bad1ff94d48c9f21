// How the product is divided into work items: a tile of C, and a split-K slice of its k.
#pragma once
#include "shaped/fused_split/plans.h"

#include "shaped/common/operands.cuh"

namespace fused {

// Below, a "row" is a row of A or a column of B. A tile has WIDE rows of the wide operand.
constexpr int WIDE = RUNGS_FUSED_WIDE, BLOCK_K = RUNGS_FUSED_BLOCK_K;

struct Params {
    OperandPair from;
    bool wide_is_read_once, thin_is_read_once;
    unsigned across, down, work_count; // tiles along the thin operand and the wide one
    int slice_steps, longer_slices;    // the first few slices have one step more
    rungs_problem p;
};

struct Work {
    int product, slice;
    int wide, thin; // the tile's corner
    int first_step, steps;

    // A tile's slices are neighbours, so that a cluster can hold them.
    __device__ Work(const Params &params, unsigned index, int tile_thin) {
        const auto take = [&](unsigned count) {
            const unsigned rest = index % count;
            index /= count;
            return (int)rest;
        };
        slice = take(params.p.plan.slices);
        thin = take(params.across) * tile_thin;
        wide = take(params.down) * WIDE;
        product = (int)index;
        first_step = slice * params.slice_steps + min(slice, params.longer_slices);
        steps = params.slice_steps + (slice < params.longer_slices);
    }

    // An operand from row i on, and only this slice of its k.
    __device__ Operand part(const BatchedOperand &x, int i) const {
        const int64_t first = int64_t{BLOCK_K} * first_step;
        return {address(x.of(product), i, first), x.ld, min(int64_t{BLOCK_K} * steps, x.k - first),
                x.side - i, x.k_contiguous};
    }

    // The same, with less arithmetic, where the layout is known as the kernel is compiled.
    template <typename Tile>
    __device__ Operand part_for(BatchedOperand x, int i) const {
        x.k_contiguous = Tile::K_CONTIGUOUS;
        return part(x, i);
    }
};

inline Params make_params(const rungs_problem &p, const rungs_gpu &gpu, int tile_thin) {
    const OperandPair from = operand_pair(p, p.n > p.m);
    const int across = ceil_div(from.thin.side, tile_thin), down = ceil_div(from.wide.side, WIDE);
    const int64_t steps = (p.k + BLOCK_K - 1) / BLOCK_K;
    return {from,
            is_read_once(from.wide, across, p, gpu),
            is_read_once(from.thin, down, p, gpu),
            (unsigned)across,
            (unsigned)down,
            unsigned(across * down * p.batch * p.plan.slices),
            int(steps / p.plan.slices),
            int(steps % p.plan.slices),
            p};
}

} // namespace fused
