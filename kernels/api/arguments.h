/* The arguments of the products, and the checks on them. Needs no GPU. */
#pragma once
#include <stdbool.h>

#include "rungs.h"

typedef struct rungs_arguments {
    rungs_layout layout;
    rungs_op transa, transb;
    int64_t m, n, k;
    float alpha, beta;
    const float *a, *b;
    float *c;
    int64_t lda, ldb, ldc;
    int64_t batch, stride_a, stride_b, stride_c;
    rungs_epilogue epilogue; /* `c` above is always the output, which users then know as D */
    bool has_epilogue, has_arrays;
    const float *const *a_array, *const *b_array;
    float *const *c_array;
} rungs_arguments;

typedef struct rungs_vector_arguments {
    rungs_layout layout;
    rungs_op trans;
    int64_t m, n;
    float alpha, beta;
    const float *a, *x;
    float *y;
    int64_t lda, incx, incy;
} rungs_vector_arguments;

/* Names the first bad argument, its value and what is allowed. */
rungs_status rungs_check_arguments(const rungs_arguments *call);
rungs_status rungs_check_vector_arguments(const rungs_vector_arguments *call);

/* Of the layout and the transposes alone. */
rungs_status rungs_check_layout(const rungs_arguments *call);

/* For sizes that come with no matrices: they must be those of a call that could be made. */
rungs_status rungs_check_sizes(int64_t m, int64_t n, int64_t k, int64_t batch);

/* Whether the epilogue's C has the output's leading dimension and stride. */
static inline bool rungs_old_c_has_same_steps(const rungs_arguments *call) {
    return call->epilogue.ldc == call->ldc &&
           (call->batch == 1 || call->epilogue.stride_c == call->stride_c);
}

/* False when the product is zero, so that the call only scales C. */
static inline bool rungs_has_product(const rungs_arguments *call) {
    return call->k != 0 && call->alpha != 0.0f;
}
