#include "cost/terms.h"
#include "shaped/stream_k/plans.h"

rungs_estimate rungs_estimate_stream_k(const rungs_problem *p, const rungs_gpu *gpu,
                                       bool may_use_workspace) {
    const double REDUCTION_START_US = 9.8, REDUCTION_US_PER_PARTIAL = 1.1;

    rungs_estimate best =
        rungs_estimate_tiles(p, gpu, STREAM_K_TILE, STREAM_K_TILE, RUNGS_FP64_SPEED);
    const double tiles = count_tiles(p, STREAM_K_TILE, STREAM_K_TILE),
                 left_over = fmod(tiles, gpu->multiprocessors);
    if (!may_use_workspace || left_over == 0) return best;

    const rungs_tile_cycles tile =
        rungs_cycles_of_tile(p, gpu, STREAM_K_TILE, STREAM_K_TILE, RUNGS_FP64_SPEED);
    const double steps = ceil_divide((double)p->k, RUNGS_BLOCK_K),
                 share = ceil_divide(left_over * steps, gpu->multiprocessors);
    const double whole_waves = floor(tiles / gpu->multiprocessors);
    const double cycles =
        (whole_waves + share / steps) * tile.multiplying + (whole_waves + 1) * tile.rest;
    rungs_estimate streamed = {rungs_tiled_us(p, gpu, cycles) + REDUCTION_START_US +
                                   REDUCTION_US_PER_PARTIAL * steps / share,
                               best.plan};
    streamed.plan.slices = (int)ceil_divide(steps, share);
    keep_quicker(&best, streamed);
    return best;
}
