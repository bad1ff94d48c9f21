/* The terms that every estimate is made of. Times are in microseconds, or in an SM's cycles where a
 * name says so. The constants here and in each estimate were fitted to cold runs on an H100. */
#pragma once
#include <math.h>

#include "cost/cost.h"

/* In doubles, so that no size can overflow. */
static inline double ceil_divide(double whole, double part) {
    return ceil(whole / part);
}

static inline double count_tiles(const rungs_problem *p, int rows, int cols) {
    return ceil_divide(p->m, rows) * ceil_divide(p->n, cols) * p->batch;
}

static inline double cycles_to_us(const rungs_gpu *gpu, double cycles) {
    return cycles / (1000 * gpu->gigahertz);
}

/* At the memory's peak. */
static inline double bytes_to_us(const rungs_gpu *gpu, double bytes) {
    return bytes / (1000 * gpu->memory_gigabytes_a_second);
}

/* For one SM. Hopper's FP64 tensor cores have the same rate as its FP32 cores. */
static inline double fmas_per_cycle(const rungs_gpu *gpu) {
    return gpu->capability <= 80 ? 64 : 128;
}

/* A smooth maximum: the longer of two overlapping times, or a fifth more if they are equal. */
static inline double overlapped(double x, double y) {
    return sqrt(sqrt(x * x * x * x + y * y * y * y));
}

/* Whether a dense matrix's rows would start off a 16-byte boundary. */
static inline bool is_unaligned(int64_t row_length) {
    return row_length % 4 != 0;
}

/* The wide operand is A if m is at least n, and otherwise B. A vector is taken to be dense. */
static inline bool wide_is_k_contiguous(const rungs_problem *p) {
    return p->n > p->m ? p->transb : !p->transa || p->m == 1;
}

/* To move every matrix once. */
double rungs_memory_us(const rungs_problem *p, const rungs_gpu *gpu);

/* The number of slices that cutting k into about this many gives, with none of them empty. */
int rungs_nonempty_slices(int64_t k, double wanted);

/* For split-K's reduction kernel; INFINITY if the partial sums would need too much workspace. */
double rungs_reduction_us(const rungs_problem *p, const rungs_gpu *gpu, int slices);

/* An SM's cycles for one tile of C: in the main loop, and outside it. */
enum { RUNGS_BLOCK_K = 32 };
typedef struct rungs_tile_cycles {
    double multiplying, rest;
} rungs_tile_cycles;
rungs_tile_cycles rungs_cycles_of_tile(const rungs_problem *p, const rungs_gpu *gpu, int rows,
                                       int cols, double speed);

/* The time of a tiled kernel whose busiest SM works for this many cycles. */
double rungs_tiled_us(const rungs_problem *p, const rungs_gpu *gpu, double busiest_cycles);

static inline void keep_quicker(rungs_estimate *best, rungs_estimate other) {
    if (other.us < best->us) *best = other;
}
