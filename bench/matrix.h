/* Matrices on the GPU inside guard bands, and the harness's kernels over them (matrix.cu). */
#ifndef BENCH_MATRIX_H
#define BENCH_MATRIX_H

#include <cuda_runtime_api.h>

#include "tolerance.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The allocation is a band, the matrix with its padding, and another band. */
typedef struct matrix {
    storage stored;
    float *allocation, *data;
    int64_t floats; /* in the allocation */
} matrix;

/* The value base + per_row * row + per_col * col, or if `listed`, memory's contents in order. */
typedef struct formula {
    double base, per_row, per_col;
    bool listed;
    float memory[6];
} formula;

typedef enum fill_kind {
    FILL_POISON,   /* the NaN that the bands and the padding always get */
    FILL_KEEP,     /* what cuRAND left there */
    FILL_SIGNED,   /* cuRAND's (0, 1], moved to [-1, 1) */
    FILL_INTEGERS, /* from -range to range but never 0, by seed, row and column */
    FILL_FORMULA,
    FILL_FAMILY /* one of the hard families, for A or B */
} fill_kind;

typedef struct filling {
    fill_kind kind;
    uint64_t seed;
    int range;
    formula formula;
    input_family family;
    matrix_role role;
    shape size;
} filling;

/* What C should hold: dense FP64 arrays in C's order, or where they are NULL, exactly the formula.
 */
typedef struct expectation {
    const double *values, *magnitudes;
    error_bound bound;
    formula formula;
} expectation;

/* Counts are of this type for atomicAdd's sake. */
typedef unsigned long long counter;

typedef struct comparison {
    counter compared, outside_bound, guards_changed;
    counter first_outside; /* the complement of its dense index, so that the sums start from zero */
    /* The rest are over the elements that should be finite. One that is not has infinite error. */
    counter finite;
    double squared_error, squared_expected;
    counter worst_error; /* the bits of a float, which are in the same order as the floats */
} comparison;

HOST_DEVICE static inline double formula_at(const formula *f, const storage *s, int64_t line,
                                            int64_t place) {
    if (f->listed) return f->memory[line * s->length + place];
    return f->base + f->per_row * (double)(s->by_rows ? line : place) +
           f->per_col * (double)(s->by_rows ? place : line);
}

/* These queue their work on the stream. `found` and `sum` are in device memory, and are added to.
 * With `absolute`, Inf and NaN widen to 0, so that they cannot pass for a sum that overflows. */
cudaError_t matrix_fill(const matrix *x, const filling *how, cudaStream_t stream);
cudaError_t matrix_widen(const matrix *x, bool absolute, double *dense, cudaStream_t stream);
cudaError_t matrix_compare(const matrix *x, const expectation *expected, comparison *found,
                           cudaStream_t stream);
cudaError_t matrix_checksum(const matrix *x, counter *sum, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
