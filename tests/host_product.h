/* The product as a plain host loop, sharing no arithmetic or indexing with what it tests. */
#ifndef TESTS_HOST_PRODUCT_H
#define TESTS_HOST_PRODUCT_H

#include "gpu.h"
#include "problem.h"

/* op(A), op(B) or C in host memory: element (row, col) is at[row * row_step + col * col_step]. */
typedef struct host_matrix {
    float *at;
    int rows, cols;
    int64_t row_step, col_step, ld;
    size_t floats; /* from the first element to the last */
} host_matrix;

/* Laid out as the problem says, and all NaN. The caller frees `at`. */
host_matrix host_matrix_create(const problem *p, matrix_role role);

static inline float *element(const host_matrix *x, int row, int col) {
    return &x->at[row * x->row_step + col * x->col_step];
}

/* Element (row, col) of alpha A B + beta C. */
double host_product(const problem *p, const host_matrix x[MATRIX_ROLES], int row, int col);

/* In either direction, after the work that is in the stream. */
void copy_floats(cudaStream_t stream, float *to, const float *from, size_t count);

#endif
