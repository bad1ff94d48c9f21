/* Tries each block shape, with a few numbers of split-K slices. */
#include "shaped/sliced/plans.h"

#include "cost/terms.h"

static const double START_US = 3.7, PRODUCERS_US = 1.1, CLUSTER_US = 1;

/* A block's cycles. */
static const double BYTES_PER_CYCLE = 23, LEAST_ROW_FLOATS = 20;            /* from L2 */
static const double UNALIGNED_LOADING = 0.73, UNALIGNED_MULTIPLYING = 0.32; /* extra */
static const double WARP_CYCLES = 260, ACC_CYCLES = 0.065, CLUSTER_ACC_CYCLES = 0.55;
static const double UNALIGNED_START_CYCLES = 940;
static const double PADDING_ROW_CYCLES = 1.1; /* when k is no multiple of 8 */
static const double BARRIER_CYCLES = 370;     /* a step, with no producers */
static const double BUSY_WARPS = 8;           /* fewer cannot keep an SM busy */

/* Many blocks read the same cache lines of the thin operand, and L2 serves them in turn. */
static const double CYCLES_PER_READER = 35;
static const double LOST_BYTES_PER_ROW = 26; /* memory is slower on short rows */

/* More slices than would give each SM this many blocks never pay. */
enum { MOST_BLOCKS_IN_CLUSTERS = 8, MOST_BLOCKS_WITH_WORKSPACE = 4 };

/* A cluster must fit in one GPC of about 16 SMs, and some GPCs are smaller. */
static double usable_sms(const rungs_gpu *gpu, int cluster) {
    return cluster > 2 ? gpu->multiprocessors * 0.9 * (16 - 16 % cluster) / 16
                       : gpu->multiprocessors;
}

typedef struct block_cycles {
    double multiplying, storing, loading;
    double starting, first_load; /* which nothing overlaps */
    double alone;                /* from start to end, once it is loaded */
} block_cycles;

static block_cycles cycles_of_block(const rungs_problem *p, const rungs_gpu *gpu,
                                    const rungs_plan *plan) {
    const rungs_sliced_block *b = &RUNGS_SLICED_BLOCKS[plan->variant];
    const double k = fmin((double)p->k, (double)rungs_slice_k(p->k, plan->slices));
    const double steps = ceil_divide(k, b->block_k), k_stride = 8 * b->warps_k;
    const double area = b->wide * b->thin, rows = b->wide + b->thin;
    const double warps = area / b->warp_wide / b->warp_thin * b->warps_k;
    const double unaligned_rows = is_unaligned(p->transa ? p->m : p->k) * plan->rows +
                                  is_unaligned(p->transb ? p->k : p->n) * plan->cols;
    const double loaded_rows = fmax(fmin(plan->rows, p->m), p->transa ? LEAST_ROW_FLOATS : 0) +
                               fmax(fmin(plan->cols, p->n), p->transb ? 0 : LEAST_ROW_FLOATS);

    block_cycles c;
    c.multiplying = area * ceil_divide(k, k_stride) * k_stride / (fmas_per_cycle(gpu) * b->speed) *
                    (1 + UNALIGNED_MULTIPLYING * unaligned_rows / rows);
    c.storing = area * b->warps_k * ACC_CYCLES + warps * WARP_CYCLES +
                (p->k % 8 != 0) * rows * PADDING_ROW_CYCLES;
    c.loading =
        sizeof(float) * k * (loaded_rows + UNALIGNED_LOADING * unaligned_rows) / BYTES_PER_CYCLE;
    c.starting = UNALIGNED_START_CYCLES * unaligned_rows / rows;
    c.first_load = c.loading / steps;
    c.alone = c.multiplying * fmax(1, BUSY_WARPS / warps) + c.storing * BUSY_WARPS / warps +
              (b->has_producers ? 0 : steps * BARRIER_CYCLES) +
              (plan->cluster > 1 ? area * CLUSTER_ACC_CYCLES : 0);
    return c;
}

static rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, rungs_plan plan,
                               int slices, int cluster) {
    const rungs_sliced_block *b = &RUNGS_SLICED_BLOCKS[plan.variant];
    plan.slices = slices;
    plan.cluster = cluster;
    const block_cycles c = cycles_of_block(p, gpu, &plan);

    /* The busiest SM is held up by its blocks' work, or by how few it has at once. */
    const double blocks =
        ceil_divide(count_tiles(p, plan.rows, plan.cols) * slices, usable_sms(gpu, cluster));
    const double at_once = fmin(blocks, b->blocks_per_sm);
    const double busy = overlapped(blocks * overlapped(c.multiplying + c.storing, c.loading),
                                   blocks / at_once * c.alone);

    const double queueing = ceil_divide(fmax(p->m, p->n), b->wide) * CYCLES_PER_READER;

    const double row_bytes = 4.0 * (wide_is_k_contiguous(p) ? b->block_k : b->wide);
    const double memory_us = rungs_memory_us(p, gpu) * (1 + LOST_BYTES_PER_ROW / row_bytes);
    double us = START_US + b->has_producers * PRODUCERS_US +
                cycles_to_us(gpu, c.starting + at_once * c.first_load) +
                overlapped(cycles_to_us(gpu, overlapped(busy, queueing)), memory_us);
    if (slices > 1) us += cluster > 1 ? CLUSTER_US : rungs_reduction_us(p, gpu, slices);
    return (rungs_estimate){us, plan};
}

rungs_estimate rungs_estimate_sliced(const rungs_problem *p, const rungs_gpu *gpu,
                                     bool may_use_workspace) {
    const double most_cluster = fmin(RUNGS_MOST_CLUSTER, gpu->most_cluster);
    rungs_estimate best = {INFINITY};
    for (int variant = 0; variant < RUNGS_SLICED_VARIANTS; variant++) {
        const rungs_sliced_block *b = &RUNGS_SLICED_BLOCKS[variant];
        const bool transposed = p->n > p->m;
        if (b->thin > 2 * (transposed ? p->m : p->n) + 8) continue; /* mostly padding */
        const rungs_plan plan = {transposed ? b->thin : b->wide, transposed ? b->wide : b->thin,
                                 .variant = variant};
        const double slices_to_fill = gpu->multiprocessors / count_tiles(p, plan.rows, plan.cols);

        keep_quicker(&best, estimate(p, gpu, plan, 1, 1));
        for (int slices = 2; slices <= fmin(most_cluster, MOST_BLOCKS_IN_CLUSTERS * slices_to_fill);
             slices++)
            if (rungs_nonempty_slices(p->k, slices) == slices)
                keep_quicker(&best, estimate(p, gpu, plan, slices, slices));
        for (int blocks = 1; may_use_workspace && blocks <= MOST_BLOCKS_WITH_WORKSPACE;
             blocks *= 2) {
            const int slices = rungs_nonempty_slices(p->k, blocks * slices_to_fill);
            if (slices > 1) keep_quicker(&best, estimate(p, gpu, plan, slices, 1));
        }
    }
    return best;
}
