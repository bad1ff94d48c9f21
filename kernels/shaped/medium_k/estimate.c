/* Tries each block shape. This kernel has no split-K. */
#include "shaped/medium_k/plans.h"

#include "cost/terms.h"

static const double START_US = 4;
static const double STEP_CYCLES = 300, LONE_SLOWDOWN = 1.23; /* for a block alone on its SM */

/* For each output. */
static const double STORE_CYCLES = 0.11, UNALIGNED_CYCLES = 0.09, BETA_CYCLES = 0.24;

/* Memory is slower on short rows, unless k is so short that neighbouring rows are close. */
static const double MEMORY_SLOWDOWN = 1.22, LOST_BYTES_PER_ROW = 71, LONG_K = 1024;

static double medium_k_us(const rungs_problem *p, const rungs_gpu *gpu,
                          const rungs_medium_block *b) {
    const double k = (double)p->k, area = b->rows * b->cols;
    const double multiplying = area * ceil_divide(k, 8) * 8 / (fmas_per_cycle(gpu) * b->speed);
    const double storing = area * (STORE_CYCLES + UNALIGNED_CYCLES * is_unaligned(p->n) +
                                   BETA_CYCLES * (p->beta != 0.0f));

    const double blocks = ceil_divide(count_tiles(p, b->rows, b->cols), gpu->multiprocessors);
    const double waiting = fmax(1, blocks / b->blocks_per_sm) *
                           (ceil_divide(k, b->block_k) * STEP_CYCLES + LONE_SLOWDOWN * multiplying);

    const int wide = p->n > p->m ? b->cols : b->rows;
    const double row_bytes = 4.0 * (wide_is_k_contiguous(p) ? b->block_k : wide);
    const double slowdown = MEMORY_SLOWDOWN + LOST_BYTES_PER_ROW / row_bytes * fmin(1, k / LONG_K);
    return START_US +
           overlapped(cycles_to_us(gpu, overlapped(blocks * (multiplying + storing), waiting)),
                      rungs_memory_us(p, gpu) * slowdown);
}

rungs_estimate rungs_estimate_medium_k(const rungs_problem *p, const rungs_gpu *gpu,
                                       bool may_use_workspace) {
    (void)may_use_workspace;
    rungs_estimate best = {INFINITY};
    for (int variant = 0; variant < RUNGS_MEDIUM_VARIANTS; variant++) {
        const rungs_medium_block *b = &RUNGS_MEDIUM_BLOCKS[variant];
        keep_quicker(&best,
                     (rungs_estimate){medium_k_us(p, gpu, b), {b->rows, b->cols, 1, 1, variant}});
    }
    return best;
}
