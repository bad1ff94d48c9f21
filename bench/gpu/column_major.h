/* cuBLAS is column-major, so a row-major product is computed as its transpose, B^T A^T. */
#pragma once
#include "gpu/device_operands.h"

typedef struct column_major {
    matrix_role left, right;
    cublasOperation_t left_op, right_op;
    int m, n;
} column_major;

static inline column_major as_column_major(const problem *p) {
    const cublasOperation_t a = p->transa ? CUBLAS_OP_T : CUBLAS_OP_N,
                            b = p->transb ? CUBLAS_OP_T : CUBLAS_OP_N;
    if (p->row_major) return (column_major){MATRIX_B, MATRIX_A, b, a, p->size.n, p->size.m};
    return (column_major){MATRIX_A, MATRIX_B, a, b, p->size.m, p->size.n};
}
