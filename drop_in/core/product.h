/* Running a product on Rungs, whichever of cuBLAS's functions it came through. */
#pragma once
#include <driver_types.h>
#include <pthread.h>
#include <stdbool.h>

#include "core/report.h"
#include "rungs.h"

/* A column-major batch of products, whose arguments have not been checked. */
typedef struct product {
    rungs_op transa, transb;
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
    bool allows_tf32;        /* by its compute type, which then does not count as another */
    bool has_arrays;         /* then a, b and c are arrays of pointers, and there are no strides */
    rungs_epilogue epilogue; /* cuBLASLt's, whose D is `c` above */
} product;

/* 0 if a size is not positive. */
double flops_of(const product *p);

/* The Rungs handle behind one of the program's handles. */
typedef struct backend {
    pthread_mutex_t lock; /* for the rest: threads may share a cuBLAS handle, but not one of ours */
    rungs_handle rungs;   /* NULL until the GPU has been found suitable */
    dispatch_result refusal; /* of every product from now on; TAKEN if there is none */
    bool has_fast_fp64;
} backend;

/* For FP32 matrices, and scalars in host memory. Queues the product, or says why cuBLAS must. */
dispatch_result try_product(backend *b, const product *call, cudaStream_t stream);
