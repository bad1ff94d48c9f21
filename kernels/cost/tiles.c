/* The time of a kernel whose SMs compute equal tiles of C, in waves. */
#include "cost/terms.h"

rungs_tile_cycles rungs_cycles_of_tile(const rungs_problem *p, const rungs_gpu *gpu, int rows,
                                       int cols, double speed) {
    /* A tile of A or B that crosses an edge is copied an element at a time. */
    const double EDGE_ROW_CYCLES = 42, LAST_STEP_ROW_CYCLES = 11;
    const double STORE_CYCLES = 0.14, UNALIGNED_CYCLES = 0.12, BETA_CYCLES = 0.31; /* an output */

    const double edge_rows = (p->m < rows) * rows + (p->n < cols) * cols;
    const double step = fmax((double)rows * cols * RUNGS_BLOCK_K / (fmas_per_cycle(gpu) * speed),
                             edge_rows * EDGE_ROW_CYCLES);
    const double storing =
        STORE_CYCLES + UNALIGNED_CYCLES * is_unaligned(p->n) + BETA_CYCLES * (p->beta != 0.0f);
    return (rungs_tile_cycles){step * ceil_divide((double)p->k, RUNGS_BLOCK_K),
                               storing * rows * cols + (p->k % RUNGS_BLOCK_K != 0) *
                                                           LAST_STEP_ROW_CYCLES * (rows + cols)};
}

double rungs_tiled_us(const rungs_problem *p, const rungs_gpu *gpu, double busiest_cycles) {
    const double START_US = 6;
    return START_US + overlapped(cycles_to_us(gpu, busiest_cycles), rungs_memory_us(p, gpu));
}

rungs_estimate rungs_estimate_tiles(const rungs_problem *p, const rungs_gpu *gpu, int rows,
                                    int cols, double speed) {
    const rungs_tile_cycles tile = rungs_cycles_of_tile(p, gpu, rows, cols, speed);
    const double waves = ceil_divide(count_tiles(p, rows, cols), gpu->multiprocessors);
    return (rungs_estimate){rungs_tiled_us(p, gpu, waves * (tile.multiplying + tile.rest)),
                            {rows, cols, 1, 1}};
}
