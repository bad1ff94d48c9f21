#include "blas.h"

#include <math.h>
#include <nvtx3/nvToolsExt.h>

/* cuBLAS is column-major, so a row-major product is computed as its transpose, B^T A^T. */
typedef struct column_major {
    matrix_role left, right;
    cublasOperation_t left_op, right_op;
    int m, n;
} column_major;

static column_major as_column_major(const problem *p) {
    const cublasOperation_t a = p->transa ? CUBLAS_OP_T : CUBLAS_OP_N,
                            b = p->transb ? CUBLAS_OP_T : CUBLAS_OP_N;
    if (p->row_major) return (column_major){MATRIX_B, MATRIX_A, b, a, p->size.n, p->size.m};
    return (column_major){MATRIX_A, MATRIX_B, a, b, p->size.m, p->size.n};
}

const char *blas_sgemm(const gpu *g, const trial *t, cublasMath_t mode) {
    const problem *p = &t->problem;
    const column_major call = as_column_major(p);
    const matrix *left = &t->matrices[call.left], *right = &t->matrices[call.right],
                 *c = &t->matrices[MATRIX_C];
    MUST(cublasSetMathMode(g->cublas, mode));
    const cublasStatus_t status =
        cublasSgemm(g->cublas, call.left_op, call.right_op, call.m, call.n, p->size.k, &p->alpha,
                    left->data, (int)left->stored.ld, right->data, (int)right->stored.ld, &p->beta,
                    c->data, (int)c->stored.ld);
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublasGetStatusString(status);
}

static void wide_product(const gpu *g, const trial *t, bool absolute, double *result) {
    const problem *p = &t->problem;
    const column_major call = as_column_major(p);
    const double alpha = absolute ? fabsf(p->alpha) : p->alpha,
                 beta = absolute ? fabsf(p->beta) : p->beta;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        MUST(matrix_widen(&t->matrices[role], absolute, role == MATRIX_C ? result : t->wide[role],
                          g->stream));
    MUST(cublasDgemm(g->cublas, call.left_op, call.right_op, call.m, call.n, p->size.k, &alpha,
                     t->wide[call.left], (int)t->matrices[call.left].stored.length,
                     t->wide[call.right], (int)t->matrices[call.right].stored.length, &beta, result,
                     call.m));
}

void compute_reference(const gpu *g, const trial *t) {
    nvtxRangePushA("reference");
    MUST(cublasSetMathMode(g->cublas, CUBLAS_DEFAULT_MATH));
    wide_product(g, t, false, t->wide[MATRIX_C]);
    wide_product(g, t, true, t->magnitudes);
    nvtxRangePop();
}
