/* Kernels whose multiprocessors take tile after tile, in waves: the ladder, and stream-k. */
#include "cost/terms.h"

enum { BLOCK_K = 32, STREAM_K_TILE = 128 };

typedef struct tile_cycles {
    double multiplying, rest;
} tile_cycles;

static tile_cycles cycles_of_tile(const rungs_problem *p, const rungs_gpu *gpu, int rows, int cols,
                                  double speed) {
    /* A slab that crosses an edge is copied an element at a time. */
    const double EDGE_ROW_CYCLES = 42, LAST_STEP_ROW_CYCLES = 11;
    const double STORE_CYCLES = 0.14, UNALIGNED_CYCLES = 0.12, BETA_CYCLES = 0.31; /* an output */

    const double edge_rows = (p->m < rows) * rows + (p->n < cols) * cols;
    const double step = fmax((double)rows * cols * BLOCK_K / (fmas_per_cycle(gpu) * speed),
                             edge_rows * EDGE_ROW_CYCLES);
    const double storing =
        STORE_CYCLES + UNALIGNED_CYCLES * is_unaligned(p->n) + BETA_CYCLES * (p->beta != 0.0f);
    return (tile_cycles){step * ceil_divide((double)p->k, BLOCK_K),
                         storing * rows * cols +
                             (p->k % BLOCK_K != 0) * LAST_STEP_ROW_CYCLES * (rows + cols)};
}

static double total_us(const rungs_problem *p, const rungs_gpu *gpu, double busiest_cycles) {
    const double START_US = 6;
    return START_US + overlapped(cycles_to_us(gpu, busiest_cycles), rungs_memory_us(p, gpu));
}

rungs_estimate rungs_estimate_tiles(const rungs_problem *p, const rungs_gpu *gpu, int rows,
                                    int cols, double speed) {
    const tile_cycles tile = cycles_of_tile(p, gpu, rows, cols, speed);
    const double waves = ceil_divide(count_tiles(p, rows, cols), gpu->multiprocessors);
    return (rungs_estimate){total_us(p, gpu, waves * (tile.multiplying + tile.rest)),
                            {rows, cols, 1, 1}};
}

rungs_estimate rungs_estimate_stream_k(const rungs_problem *p, const rungs_gpu *gpu,
                                       bool may_use_workspace) {
    const double REDUCTION_START_US = 9.8, REDUCTION_US_PER_PARTIAL = 1.1;

    rungs_estimate best =
        rungs_estimate_tiles(p, gpu, STREAM_K_TILE, STREAM_K_TILE, RUNGS_FP64_SPEED);
    const double tiles = count_tiles(p, STREAM_K_TILE, STREAM_K_TILE),
                 left_over = fmod(tiles, gpu->multiprocessors);
    if (!may_use_workspace || left_over == 0) return best;

    const tile_cycles tile = cycles_of_tile(p, gpu, STREAM_K_TILE, STREAM_K_TILE, RUNGS_FP64_SPEED);
    const double steps = ceil_divide((double)p->k, BLOCK_K),
                 share = ceil_divide(left_over * steps, gpu->multiprocessors);
    const double whole_waves = floor(tiles / gpu->multiprocessors);
    const double cycles =
        (whole_waves + share / steps) * tile.multiplying + (whole_waves + 1) * tile.rest;
    rungs_estimate streamed = {total_us(p, gpu, cycles) + REDUCTION_START_US +
                                   REDUCTION_US_PER_PARTIAL * steps / share,
                               best.plan};
    streamed.plan.slices = (int)ceil_divide(steps, share);
    keep_quicker(&best, streamed);
    return best;
}

/* Pairs of blocks take 256 x 128 of C, or half of that in a last wave that is at most half full. */
rungs_estimate rungs_estimate_split(const rungs_problem *p, const rungs_gpu *gpu) {
    const double START_US = 9.9, PACKING_SHARE_OF_PEAK = 0.62, PACKING_CYCLES_PER_K = 0.62;
    const double CYCLES_PER_K = 28, STORING_CYCLES = 11000, BETA_CYCLES = 12000, HALF_WAVE = 0.58;

    const double k = (double)p->k, pairs = fmax(floor(gpu->multiprocessors / 2.0), 1);
    const double tiles = count_tiles(p, 256, 128), left_over = fmod(tiles, pairs);
    const double waves = floor(tiles / pairs) + (left_over == 0           ? 0
                                                 : 2 * left_over <= pairs ? HALF_WAVE
                                                                          : 1);
    const double wave =
        overlapped(k * CYCLES_PER_K, STORING_CYCLES + BETA_CYCLES * (p->beta != 0.0f));
    const double packing =
        overlapped(bytes_to_us(gpu, 8 * k * (p->m + p->n)) / PACKING_SHARE_OF_PEAK,
                   cycles_to_us(gpu, k * PACKING_CYCLES_PER_K));
    return (rungs_estimate){START_US + packing + cycles_to_us(gpu, waves * wave)};
}
