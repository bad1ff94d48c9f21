/* Matrices on the GPU inside guard bands, and the harness's kernels over them (matrix.cu). */
#pragma once
#include <cuda_runtime_api.h>

#include "core/tolerance.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The allocation is a band, the matrix or batch with its padding, and another band. */
typedef struct matrix {
    storage stored;
    float *allocation, *data;
    int64_t floats; /* in the allocation */
} matrix;

/* Longer than any padding, so that the first row or column past the end starts inside the band. */
enum { BAND_FLOATS = 4096 };

/* With no memory yet. The count is even, since cuRAND makes normal values in pairs. */
static inline matrix storage_in_bands(storage s, int offset) {
    const int64_t floats = BAND_FLOATS + offset + s.matrices * s.stride + BAND_FLOATS;
    const matrix x = {s, NULL, NULL, (floats + 1) / 2 * 2};
    return x;
}

static inline matrix matrix_in_bands(const problem *p, matrix_role role) {
    return storage_in_bands(problem_storage(p, role), p->offset);
}

/* Where a float of the allocation lies. `inner` is its index along the contiguous dimension, and
 * `outer` along the strided one, in the order of memory. */
typedef struct position {
    int64_t matrix, outer, inner;
    bool is_element;
} position;

/* The value base + per_row * row + per_col * col + per_matrix * its matrix's number in the batch,
 * or if `listed`, the elements in the order of memory. */
typedef struct formula {
    double base, per_row, per_col, per_matrix;
    bool listed;
    float memory[8];
} formula;

typedef enum fill_kind {
    FILL_POISON,   /* the NaN that the bands and the padding always get */
    FILL_KEEP,     /* what cuRAND left there */
    FILL_SIGNED,   /* cuRAND's (0, 1], moved to [-1, 1) */
    FILL_INTEGERS, /* from -range to range but never 0, by seed and position */
    FILL_FORMULA,
    FILL_DISTRIBUTION /* one of the hard distributions, for A or B */
} fill_kind;

typedef struct fill_spec {
    fill_kind kind;
    uint64_t seed;
    int range;
    formula formula;
    input_distribution distribution;
    matrix_role role;
    shape size;
    uint64_t problem_seed; /* which A and B share, while each has its own `seed` */
} fill_spec;

/* What C should hold: dense FP64 arrays, or where they are NULL, exactly the formula. */
typedef struct expectation {
    const double *values, *magnitudes;
    error_bound bound;
    formula formula;
} expectation;

/* Counts are of this type for atomicAdd's sake. */
typedef unsigned long long counter;

typedef struct comparison {
    counter compared, outside_bound, guards_changed;
    counter first_outside; /* the complement of its index, so that 0 can mean none */
    /* The rest are over the elements that should be finite. One that is not has infinite error. */
    counter finite;
    double squared_error, squared_expected;
    counter worst_error; /* the bits of a float, which are in the same order as the floats */
} comparison;

/* `index` counts from the start of the allocation. */
HOST_DEVICE static inline position locate(const matrix *x, int64_t index) {
    const storage *s = &x->stored;
    const int64_t offset = index - (x->data - x->allocation);
    position at = {0, 0, 0, false};
    if (offset < 0 || offset >= s->matrices * s->stride) return at;
    at.inner = offset;
    if (s->matrices > 1) {
        at.matrix = at.inner / s->stride;
        at.inner -= at.matrix * s->stride;
    }
    at.outer = at.inner / s->ld;
    at.inner -= at.outer * s->ld;
    at.is_element = at.outer < s->outer_size && at.inner < s->inner_size;
    return at;
}

HOST_DEVICE static inline int64_t logical_outer(const storage *s, position at) {
    return s->backwards ? s->outer_size - 1 - at.outer : at.outer;
}

HOST_DEVICE static inline int64_t row_at(const storage *s, position at) {
    return s->by_rows ? logical_outer(s, at) : at.inner;
}

HOST_DEVICE static inline int64_t col_at(const storage *s, position at) {
    return s->by_rows ? at.inner : logical_outer(s, at);
}

/* A dense copy keeps the layout, but has no padding, and its vectors all run forwards. */
HOST_DEVICE static inline int64_t dense_index(const storage *s, position at) {
    return (at.matrix * s->outer_size + logical_outer(s, at)) * s->inner_size + at.inner;
}

HOST_DEVICE static inline double formula_at(const formula *f, const storage *s, position at) {
    if (f->listed)
        return f->memory[(at.matrix * s->outer_size + at.outer) * s->inner_size + at.inner];
    return f->base + f->per_row * (double)row_at(s, at) + f->per_col * (double)col_at(s, at) +
           f->per_matrix * (double)at.matrix;
}

/* These queue their work on the stream. `found` and `sum` are in device memory, and are added to.
 * With `absolute`, Inf and NaN widen to 0, so that they cannot pass for a sum that overflows. */
cudaError_t matrix_fill(const matrix *x, const fill_spec *how, cudaStream_t stream);
cudaError_t matrix_widen(const matrix *x, bool absolute, double *dense, cudaStream_t stream);
cudaError_t matrix_compare(const matrix *x, const expectation *expected, comparison *found,
                           cudaStream_t stream);
/* To `dense`, which is a dense copy of x. `bias` has no data, or a vector for each matrix. */
cudaError_t matrix_apply_epilogue(const matrix *x, const matrix *bias, rungs_activation activation,
                                  bool absolute, double *dense, cudaStream_t stream);
cudaError_t matrix_checksum(const matrix *x, counter *sum, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
