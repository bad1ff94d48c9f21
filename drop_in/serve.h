/* Whether Rungs takes a call, and the product if it does. */
#ifndef DROP_IN_SERVE_H
#define DROP_IN_SERVE_H

#include "handles.h"

/* Any of cuBLAS's products, as cublasGemmStridedBatchedEx would be given it. */
typedef struct product {
    cublasOperation_t transa, transb;
    int64_t m, n, k;
    const void *alpha, *a;
    int64_t lda;
    const void *b;
    int64_t ldb;
    const void *beta;
    void *c;
    int64_t ldc;
    int64_t batch, stride_a, stride_b, stride_c;
    bool is_sgemv; /* then A is m x n, k is 1, b and c are x and y, and ldb and ldc their steps */
    bool has_other_type, has_other_compute_type, has_other_algorithm; /* than cublasSgemm's */
} product;

/* False if cuBLAS must do it. Otherwise *status is what to return. */
bool serve(handle_state *state, const product *call, cublasStatus_t *status);

#endif
