#include "cost/terms.h"

static const double SHARE_OF_PEAK = 0.84;
static const double UNALIGNED_READING = 0.4; /* extra, for the old values of C */
static const double REDUCTION_START_US = 2.6, REDUCTION_SHARE_OF_PEAK = 0.88;
static const double MOST_BYTES_PER_SM = 256 << 10; /* as rungs.h promises */

double rungs_memory_us(const rungs_problem *p, const rungs_gpu *gpu) {
    const double reading_c = p->beta == 0.0f ? 0 : 1 + UNALIGNED_READING * is_unaligned(p->n);
    const double floats =
        (double)(p->m + p->n) * (double)p->k + (double)p->m * p->n * (1 + reading_c);
    return bytes_to_us(gpu, sizeof(float) * floats * p->batch) / SHARE_OF_PEAK;
}

int rungs_nonempty_slices(int64_t k, double wanted) {
    const int64_t block_k = rungs_slice_k(k, wanted < 1 ? 1 : (int)wanted);
    return (int)((k + block_k - 1) / block_k);
}

double rungs_reduction_us(const rungs_problem *p, const rungs_gpu *gpu, int slices) {
    const double bytes = (double)sizeof(double) * p->batch * slices * p->m * p->n;
    if (bytes > MOST_BYTES_PER_SM * gpu->multiprocessors) return INFINITY;
    return REDUCTION_START_US + bytes_to_us(gpu, bytes) / REDUCTION_SHARE_OF_PEAK;
}
