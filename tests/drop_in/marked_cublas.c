/* A cuBLAS whose products and cublasDestroy return MARK, so that a test can tell which copy was
 * reached. Its major version is MARK / 10. Its math is pedantic, so that the drop-in passes every
 * call, with a GPU or without. */
#include <cublasLt.h>
#include <cublas_v2.h>

#ifndef MARK
#define MARK 121
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    *value = MARK / 10;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    static char place;
    *handle = (cublasHandle_t)&place;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    return (cublasStatus_t)MARK; /* NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange) */
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *streamId) {
    return handle != NULL ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode) {
    *mode = CUBLAS_PEDANTIC_MATH;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t *mode) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetSmCountTarget(cublasHandle_t handle, int *smCountTarget) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n,
                           const float *alpha, const float *A, int lda, const float *x, int incx,
                           const float *beta, float *y, int incy) {
    return (cublasStatus_t)MARK; /* NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange) */
}

/* The real cuBLAS calls cuBLASLt too. */
cublasStatus_t cublasSscal(cublasHandle_t handle, int n, const float *alpha, float *x, int incx) {
    return cublasLtMatmul(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                          NULL, NULL, 0, NULL);
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
