#include "gpu/blas.h"

#include <math.h>
#include <nvtx3/nvToolsExt.h>

#include "gpu/blas_lt.h"
#include "gpu/column_major.h"

static cublasStatus_t queue_sgemm(const gpu *g, const device_operands *d) {
    const problem *p = &d->problem;
    const column_major call = as_column_major(p);
    const matrix *left = &d->matrices[call.left], *right = &d->matrices[call.right],
                 *c = &d->matrices[MATRIX_C];
    if (p->routine == ROUTINE_BATCHED)
        return cublasSgemmStridedBatched(g->cublas, call.left_op, call.right_op, call.m, call.n,
                                         p->size.k, &p->alpha, left->data, (int)left->stored.ld,
                                         left->stored.stride, right->data, (int)right->stored.ld,
                                         right->stored.stride, &p->beta, c->data, (int)c->stored.ld,
                                         c->stored.stride, problem_batch(p));
    return cublasSgemm(g->cublas, call.left_op, call.right_op, call.m, call.n, p->size.k, &p->alpha,
                       left->data, (int)left->stored.ld, right->data, (int)right->stored.ld,
                       &p->beta, c->data, (int)c->stored.ld);
}

/* cuBLAS takes A as column-major, with the sizes that it is stored with, before any transpose. */
static cublasStatus_t queue_sgemv(const gpu *g, const device_operands *d) {
    const problem *p = &d->problem;
    const matrix *a = &d->matrices[MATRIX_A];
    return cublasSgemv(g->cublas, a->stored.by_rows ? CUBLAS_OP_T : CUBLAS_OP_N,
                       (int)a->stored.inner_size, (int)a->stored.outer_size, &p->alpha, a->data,
                       (int)a->stored.ld, d->matrices[MATRIX_B].data, problem_incx(p), &p->beta,
                       d->matrices[MATRIX_C].data, problem_incy(p));
}

static cublasStatus_t queue_product(const gpu *g, const device_operands *d, cublasMath_t mode) {
    MUST(cublasSetMathMode(g->cublas, mode));
    if (d->problem.epilogue != EPILOGUE_NONE)
        return queue_lt_matmul(g, d, mode == CUBLAS_TF32_TENSOR_OP_MATH);
    return d->problem.routine == ROUTINE_SGEMV ? queue_sgemv(g, d) : queue_sgemm(g, d);
}

const char *blas_product(const gpu *g, const device_operands *d, cublasMath_t mode) {
    const cublasStatus_t status = queue_product(g, d, mode);
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublasGetStatusString(status);
}

/* The dense copy of a vector is a matrix of one column, so SGEMV needs no case of its own. */
static void multiply_dense(const gpu *g, const device_operands *d, double alpha, double beta,
                           double *result) {
    const column_major call = as_column_major(&d->problem);
    const int m = call.m, n = call.n, k = d->problem.size.k, batch = problem_batch(&d->problem);
    const double *left = d->wide[call.left], *right = d->wide[call.right];
    const int left_ld = call.left_op == CUBLAS_OP_N ? m : k,
              right_ld = call.right_op == CUBLAS_OP_N ? k : n;
    if (batch == 1)
        MUST(cublasDgemm(g->cublas, call.left_op, call.right_op, m, n, k, &alpha, left, left_ld,
                         right, right_ld, &beta, result, m));
    else
        MUST(cublasDgemmStridedBatched(g->cublas, call.left_op, call.right_op, m, n, k, &alpha,
                                       left, left_ld, (int64_t)m * k, right, right_ld,
                                       (int64_t)k * n, &beta, result, m, (int64_t)m * n, batch));
}

static void wide_product(const gpu *g, const device_operands *d, bool absolute, double *result) {
    const problem *p = &d->problem;
    nvtxRangePushA("reference");
    for (matrix_role role = MATRIX_A; role <= MATRIX_B; role++)
        MUST(matrix_widen(&d->matrices[role], absolute, d->wide[role], g->stream));
    const matrix *output = &d->matrices[MATRIX_C], *inputs = d->epilogue_inputs;
    const bool is_lt = p->epilogue != EPILOGUE_NONE;
    if (p->beta != 0)
        MUST(matrix_widen(is_lt ? &inputs[INPUT_OLD_C] : output, absolute, result, g->stream));
    MUST(cublasSetMathMode(g->cublas, CUBLAS_DEFAULT_MATH));
    multiply_dense(g, d, absolute ? fabsf(p->alpha) : p->alpha, absolute ? fabsf(p->beta) : p->beta,
                   result);
    if (is_lt)
        MUST(matrix_apply_epilogue(output, &inputs[INPUT_BIAS], activation_of(p->epilogue),
                                   absolute, result, g->stream));
    nvtxRangePop();
}

void compute_reference(const gpu *g, const device_operands *d, bool with_magnitudes) {
    wide_product(g, d, false, d->wide[MATRIX_C]);
    if (with_magnitudes) wide_product(g, d, true, d->magnitudes);
}
