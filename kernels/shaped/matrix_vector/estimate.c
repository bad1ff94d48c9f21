/* The two kernels that mostly move memory: shaped/matrix_vector.cu and shaped/short_k.cu. */
#include "cost/terms.h"

enum { MOST_LANE_BITS = 8, MOST_BLOCKS = 8 }; /* the blocks are a multiprocessor's */
_Static_assert(1 << MOST_LANE_BITS == RUNGS_VECTOR_THREADS, "a row may be the whole block");

/* What a block of matrix-vector covers with one load from each thread. */
typedef struct reach {
    double lines, k, run_bytes, loads_in_flight;
} reach;

static int64_t contiguous_length(const rungs_problem *p) {
    return wide_is_k_contiguous(p) ? p->k : p->n > p->m ? p->n : p->m;
}

static reach reach_of(const rungs_problem *p, int lane_bits) {
    const bool along_k = wide_is_k_contiguous(p);
    const int unit = is_unaligned(contiguous_length(p)) ? 1 : 4;
    const double run = unit << lane_bits, runs = RUNGS_VECTOR_THREADS >> lane_bits;
    return (reach){along_k ? runs : run, along_k ? run : runs, sizeof(float) * run,
                   along_k && unit == 4 ? RUNGS_VECTOR_LOADS : 2 * RUNGS_VECTOR_LOADS};
}

static double matrix_vector_us(const rungs_problem *p, const rungs_gpu *gpu, reach r, int slices) {
    const double START_US = 4.1, NEXT_VECTOR_US = 1, LATENCY_CYCLES = 1800, RESIDENT = 3;
    const double BLOCK_CYCLES = 750, LOAD_CYCLES = 70, BYTES_A_CYCLE = 170;
    const double LOST_IN_L2 = 81, LOST_IN_MEMORY = 8.1; /* bytes a run */

    const double lines = fmax(p->m, p->n), vectors = fmin(p->m, p->n);
    const double k = fmin((double)p->k, (double)rungs_slice_depth(p->k, slices));
    const double rounds = parts(k, r.k * r.loads_in_flight);
    const double blocks = parts(parts(lines, r.lines) * slices * p->batch, gpu->multiprocessors);
    const double bytes = sizeof(float) * k * fmin(r.lines, lines) * (1 + LOST_IN_L2 / r.run_bytes);
    const double busy =
        blocks * (BLOCK_CYCLES + rounds * r.loads_in_flight * LOAD_CYCLES + bytes / BYTES_A_CYCLE);
    const double waiting = fmax(1, blocks / RESIDENT) * rounds * LATENCY_CYCLES;
    const double memory_us = rungs_memory_us(p, gpu) * (1 + LOST_IN_MEMORY / r.run_bytes);
    return START_US + (vectors - 1) * NEXT_VECTOR_US +
           vectors * overlapped(cycles_to_us(gpu, overlapped(busy, waiting)), memory_us) +
           (slices > 1 ? rungs_adding_us(p, gpu, slices) : 0);
}

rungs_estimate rungs_estimate_matrix_vector(const rungs_problem *p, const rungs_gpu *gpu,
                                            bool may_use_workspace) {
    const double run_bytes = 4 * (double)contiguous_length(p);
    rungs_estimate best = {INFINITY};
    for (int lane_bits = 0; lane_bits <= MOST_LANE_BITS; lane_bits++) {
        const reach r = reach_of(p, lane_bits);
        /* A row of threads should read whole sectors of a long run, and not far overshoot any. */
        if (r.run_bytes < fmin(32, run_bytes / 8) || r.run_bytes > 4 * run_bytes) continue;
        const double slices_to_fill =
            gpu->multiprocessors / (parts(fmax(p->m, p->n), r.lines) * p->batch);
        for (int blocks = 0; blocks <= (may_use_workspace ? MOST_BLOCKS : 0);
             blocks += blocks > 0 ? blocks : 1) {
            const int slices = rungs_real_slices(p->k, blocks * slices_to_fill);
            keep_quicker(&best,
                         (rungs_estimate){matrix_vector_us(p, gpu, r, slices),
                                          {.slices = slices, .cluster = 1, .variant = lane_bits}});
        }
    }
    return best;
}

rungs_estimate rungs_estimate_short_k(const rungs_problem *p, const rungs_gpu *gpu,
                                      bool may_use_workspace) {
    (void)may_use_workspace;
    const double START_US = 3.9, LATENCY_CYCLES = 1900;
    const double BLOCK_CYCLES = 190, SLAB_CYCLES = 590, CYCLES_A_K = 29;

    const double k = (double)p->k, slabs = parts(k, RUNGS_SHORT_K_DEPTH);
    const double tiles = count_tiles(p, RUNGS_SHORT_K_ROWS, RUNGS_SHORT_K_COLS);
    const double blocks = parts(tiles, gpu->multiprocessors);
    const double busy =
        blocks * (BLOCK_CYCLES + slabs * SLAB_CYCLES + k * CYCLES_A_K) * 128 / multiply_adds(gpu);
    const double waiting = fmax(1, blocks / RUNGS_SHORT_K_RESIDENT) *
                           (slabs + 0.5 * (p->beta != 0.0f)) * LATENCY_CYCLES;
    return (rungs_estimate){START_US + overlapped(cycles_to_us(gpu, overlapped(busy, waiting)),
                                                  rungs_memory_us(p, gpu)),
                            {RUNGS_SHORT_K_ROWS, RUNGS_SHORT_K_COLS, 1, 1}};
}
