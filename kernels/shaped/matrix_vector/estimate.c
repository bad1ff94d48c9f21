/* Tries each width of a row of threads, with a few numbers of split-K slices. */
#include "cost/terms.h"
#include "shaped/matrix_vector/plans.h"

enum { MOST_LANE_BITS = 8, MOST_BLOCKS = 8 }; /* the blocks are for each SM */
_Static_assert(1 << MOST_LANE_BITS == MATRIX_VECTOR_THREADS, "a row may be the whole block");

/* What a block of matrix-vector covers with one load from each thread. */
typedef struct footprint {
    double outputs, k, row_bytes, loads_in_flight;
} footprint;

static int64_t contiguous_length(const rungs_problem *p) {
    return wide_is_k_contiguous(p) ? p->k : p->n > p->m ? p->n : p->m;
}

static footprint footprint_of(const rungs_problem *p, int lane_bits) {
    const bool along_k = wide_is_k_contiguous(p);
    const int vector = is_unaligned(contiguous_length(p)) ? 1 : 4;
    const double cols = vector << lane_bits, rows = MATRIX_VECTOR_THREADS >> lane_bits;
    return (footprint){along_k ? rows : cols, along_k ? cols : rows, sizeof(float) * cols,
                       along_k && vector == 4 ? MATRIX_VECTOR_LOADS : 2 * MATRIX_VECTOR_LOADS};
}

static double matrix_vector_us(const rungs_problem *p, const rungs_gpu *gpu, footprint r,
                               int slices) {
    const double START_US = 4.1, NEXT_VECTOR_US = 1, LATENCY_CYCLES = 1800, BLOCKS_PER_SM = 3;
    const double BLOCK_CYCLES = 750, LOAD_CYCLES = 70, BYTES_PER_CYCLE = 170;
    const double LOST_IN_L2 = 81, LOST_IN_MEMORY = 8.1; /* bytes for each row read */

    const double outputs = fmax(p->m, p->n), vectors = fmin(p->m, p->n);
    const double k = fmin((double)p->k, (double)rungs_slice_k(p->k, slices));
    const double rounds = ceil_divide(k, r.k * r.loads_in_flight);
    const double blocks =
        ceil_divide(ceil_divide(outputs, r.outputs) * slices * p->batch, gpu->multiprocessors);
    const double bytes =
        sizeof(float) * k * fmin(r.outputs, outputs) * (1 + LOST_IN_L2 / r.row_bytes);
    const double busy = blocks * (BLOCK_CYCLES + rounds * r.loads_in_flight * LOAD_CYCLES +
                                  bytes / BYTES_PER_CYCLE);
    const double waiting = fmax(1, blocks / BLOCKS_PER_SM) * rounds * LATENCY_CYCLES;
    const double memory_us = rungs_memory_us(p, gpu) * (1 + LOST_IN_MEMORY / r.row_bytes);
    return START_US + (vectors - 1) * NEXT_VECTOR_US +
           vectors * overlapped(cycles_to_us(gpu, overlapped(busy, waiting)), memory_us) +
           (slices > 1 ? rungs_reduction_us(p, gpu, slices) : 0);
}

rungs_estimate rungs_estimate_matrix_vector(const rungs_problem *p, const rungs_gpu *gpu,
                                            bool may_use_workspace) {
    const double row_bytes = 4 * (double)contiguous_length(p);
    rungs_estimate best = {INFINITY};
    for (int lane_bits = 0; lane_bits <= MOST_LANE_BITS; lane_bits++) {
        const footprint r = footprint_of(p, lane_bits);
        /* A row of threads should read whole sectors of a long row, and not far overshoot any. */
        if (r.row_bytes < fmin(32, row_bytes / 8) || r.row_bytes > 4 * row_bytes) continue;
        const double slices_to_fill =
            gpu->multiprocessors / (ceil_divide(fmax(p->m, p->n), r.outputs) * p->batch);
        for (int blocks = 0; blocks <= (may_use_workspace ? MOST_BLOCKS : 0);
             blocks += blocks > 0 ? blocks : 1) {
            const int slices = rungs_nonempty_slices(p->k, blocks * slices_to_fill);
            keep_quicker(&best,
                         (rungs_estimate){matrix_vector_us(p, gpu, r, slices),
                                          {.slices = slices, .cluster = 1, .variant = lane_bits}});
        }
    }
    return best;
}
