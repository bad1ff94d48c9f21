/* A product_pair's product, through cuBLAS's functions, as a program that knows no other would. */
#pragma once
#include "pair_arrays.h"

/* Which of a routine's functions to call. SGEMV has no Ex, and a batch has only one. */
typedef struct form {
    enum { PLAIN, SGEMM_EX, GEMM_EX } kind;
    bool is_64;
    const pair_arrays *arrays;                    /* for a batch, or NULL for its strides */
    const float *scalars;                         /* alpha and beta, or NULL for the problem's */
    bool is_pedantic, allows_tf32, has_algorithm; /* for GEMM_EX */
} form;

/* The problem must be column-major. */
cublasStatus_t pair_multiply_by_cublas(const product_pair *pair, cublasHandle_t handle, form how);
