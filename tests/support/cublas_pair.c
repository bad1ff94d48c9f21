#include "cublas_pair.h"

#define CALL(name, ...) (how.is_64 ? name##_64(handle, __VA_ARGS__) : name(handle, __VA_ARGS__))

static cublasComputeType_t compute_type_of(form how) {
    if (how.allows_tf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
    return how.is_pedantic ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
}

/* There are two names for the default, and the 64-bit calls use the second. */
static cublasGemmAlgo_t algorithm_of(form how) {
    if (how.has_algorithm) return CUBLAS_GEMM_ALGO2;
    return how.is_64 ? CUBLAS_GEMM_DEFAULT_TENSOR_OP : CUBLAS_GEMM_DEFAULT;
}

static cublasStatus_t multiply_arrays(const product_pair *pair, cublasHandle_t handle, form how,
                                      cublasOperation_t transa, cublasOperation_t transb) {
    const problem *p = &pair->problem;
    const int m = p->size.m, n = p->size.n, k = p->size.k;
    const host_matrix *x = pair->host;
    const int lda = (int)x[MATRIX_A].ld, ldb = (int)x[MATRIX_B].ld, ldc = (int)x[MATRIX_C].ld;
    float **a = how.arrays->at[MATRIX_A], **b = how.arrays->at[MATRIX_B],
          **c = how.arrays->at[MATRIX_C];
    if (how.kind == PLAIN)
        return CALL(cublasSgemmBatched, transa, transb, m, n, k, &p->alpha, (const float *const *)a,
                    lda, (const float *const *)b, ldb, &p->beta, c, ldc, p->batch);
    return CALL(cublasGemmBatchedEx, transa, transb, m, n, k, &p->alpha, (const void *const *)a,
                CUDA_R_32F, lda, (const void *const *)b, CUDA_R_32F, ldb, &p->beta,
                (void *const *)c, CUDA_R_32F, ldc, p->batch, compute_type_of(how),
                algorithm_of(how));
}

cublasStatus_t pair_multiply_by_cublas(const product_pair *pair, cublasHandle_t handle, form how) {
    const problem *p = &pair->problem;
    const cublasOperation_t transa = p->transa ? CUBLAS_OP_T : CUBLAS_OP_N,
                            transb = p->transb ? CUBLAS_OP_C : CUBLAS_OP_N;
    const int m = p->size.m, n = p->size.n, k = p->size.k;
    const float host_scalars[] = {p->alpha, p->beta};
    const float *alpha = how.scalars != NULL ? how.scalars : host_scalars, *beta = alpha + 1;
    float *a = pair->device[MATRIX_A], *b = pair->device[MATRIX_B], *c = pair->device[MATRIX_C];
    const host_matrix *x = pair->host;
    const int lda = (int)x[MATRIX_A].ld, ldb = (int)x[MATRIX_B].ld, ldc = (int)x[MATRIX_C].ld;
    const int64_t stride_a = x[MATRIX_A].stride, stride_b = x[MATRIX_B].stride,
                  stride_c = x[MATRIX_C].stride;
    const cudaDataType type = CUDA_R_32F;
    const cublasComputeType_t compute = compute_type_of(how);
    const cublasGemmAlgo_t algorithm = algorithm_of(how);
    const int rows = p->transa ? k : m, cols = p->transa ? m : k;

    if (p->routine == ROUTINE_SGEMV)
        return CALL(cublasSgemv, transa, rows, cols, alpha, a, lda, b, p->incx, beta, c, p->incy);
    if (how.arrays != NULL) return multiply_arrays(pair, handle, how, transa, transb);
    if (p->routine == ROUTINE_BATCHED && how.kind == PLAIN)
        return CALL(cublasSgemmStridedBatched, transa, transb, m, n, k, alpha, a, lda, stride_a, b,
                    ldb, stride_b, beta, c, ldc, stride_c, p->batch);
    if (p->routine == ROUTINE_BATCHED)
        return CALL(cublasGemmStridedBatchedEx, transa, transb, m, n, k, alpha, a, type, lda,
                    stride_a, b, type, ldb, stride_b, beta, c, type, ldc, stride_c, p->batch,
                    compute, algorithm);
    if (how.kind == SGEMM_EX)
        return CALL(cublasSgemmEx, transa, transb, m, n, k, alpha, a, type, lda, b, type, ldb, beta,
                    c, type, ldc);
    if (how.kind == GEMM_EX)
        return CALL(cublasGemmEx, transa, transb, m, n, k, alpha, a, type, lda, b, type, ldb, beta,
                    c, type, ldc, compute, algorithm);
    return CALL(cublasSgemm, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
