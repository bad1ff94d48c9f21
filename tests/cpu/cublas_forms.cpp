// cuBLAS's other forms of the products in cublas.cpp: Ex, for FP32 alone, arrays of pointers, and
// 64-bit sizes.
#include <cublas_v2.h>

// The arrays are read at once, and not in stream order.
#define DEFINE_ARRAY_FORMS(suffix, size)                                                           \
    cublasStatus_t cublasSgemmBatched##suffix(                                                     \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, size m, size n, \
        size k, const float *alpha, const float *const Aarray[], size lda,                         \
        const float *const Barray[], size ldb, const float *beta, float *const Carray[], size ldc, \
        size batchCount) {                                                                         \
        cublasStatus_t status =                                                                    \
            batchCount < 0 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;                  \
        for (size i = 0; i < batchCount && status == CUBLAS_STATUS_SUCCESS; i++)                   \
            status = cublasSgemm_64(handle, transa, transb, m, n, k, alpha, Aarray[i], lda,        \
                                    Barray[i], ldb, beta, Carray[i], ldc);                         \
        return status;                                                                             \
    }                                                                                              \
    cublasStatus_t cublasGemmBatchedEx##suffix(                                                    \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, size m, size n, \
        size k, const void *alpha, const void *const Aarray[], cudaDataType /*Atype*/, size lda,   \
        const void *const Barray[], cudaDataType /*Btype*/, size ldb, const void *beta,            \
        void *const Carray[], cudaDataType /*Ctype*/, size ldc, size batchCount,                   \
        cublasComputeType_t /*computeType*/, cublasGemmAlgo_t /*algo*/) {                          \
        return cublasSgemmBatched##suffix(handle, transa, transb, m, n, k, (const float *)alpha,   \
                                          (const float *const *)Aarray, lda,                       \
                                          (const float *const *)Barray, ldb, (const float *)beta,  \
                                          (float *const *)Carray, ldc, batchCount);                \
    }
DEFINE_ARRAY_FORMS(, int)
DEFINE_ARRAY_FORMS(_64, int64_t)

#define DEFINE_EX_FORMS(suffix, size)                                                              \
    cublasStatus_t cublasGemmStridedBatchedEx##suffix(                                             \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, size m, size n, \
        size k, const void *alpha, const void *A, cudaDataType Atype, size lda, long long strideA, \
        const void *B, cudaDataType Btype, size ldb, long long strideB, const void *beta, void *C, \
        cudaDataType Ctype, size ldc, long long strideC, size batchCount,                          \
        cublasComputeType_t /*computeType*/, cublasGemmAlgo_t /*algo*/) {                          \
        if (Atype != CUDA_R_32F || Btype != CUDA_R_32F || Ctype != CUDA_R_32F)                     \
            return CUBLAS_STATUS_NOT_SUPPORTED;                                                    \
        return cublasSgemmStridedBatched_64(handle, transa, transb, m, n, k, (const float *)alpha, \
                                            (const float *)A, lda, strideA, (const float *)B, ldb, \
                                            strideB, (const float *)beta, (float *)C, ldc,         \
                                            strideC, batchCount);                                  \
    }                                                                                              \
    cublasStatus_t cublasGemmEx##suffix(                                                           \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, size m, size n, \
        size k, const void *alpha, const void *A, cudaDataType Atype, size lda, const void *B,     \
        cudaDataType Btype, size ldb, const void *beta, void *C, cudaDataType Ctype, size ldc,     \
        cublasComputeType_t computeType, cublasGemmAlgo_t algo) {                                  \
        return cublasGemmStridedBatchedEx##suffix(handle, transa, transb, m, n, k, alpha, A,       \
                                                  Atype, lda, 0, B, Btype, ldb, 0, beta, C, Ctype, \
                                                  ldc, 0, 1, computeType, algo);                   \
    }                                                                                              \
    cublasStatus_t cublasSgemmEx##suffix(                                                          \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, size m, size n, \
        size k, const float *alpha, const void *A, cudaDataType Atype, size lda, const void *B,    \
        cudaDataType Btype, size ldb, const float *beta, void *C, cudaDataType Ctype, size ldc) {  \
        return cublasGemmEx##suffix(handle, transa, transb, m, n, k, alpha, A, Atype, lda, B,      \
                                    Btype, ldb, beta, C, Ctype, ldc, CUBLAS_COMPUTE_32F,           \
                                    CUBLAS_GEMM_DEFAULT);                                          \
    }
DEFINE_EX_FORMS(, int)
DEFINE_EX_FORMS(_64, int64_t)

cublasStatus_t cublasSgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t transa,
                                            cublasOperation_t transb, int64_t m, int64_t n,
                                            int64_t k, const float *alpha, const float *A,
                                            int64_t lda, long long strideA, const float *B,
                                            int64_t ldb, long long strideB, const float *beta,
                                            float *C, int64_t ldc, long long strideC,
                                            int64_t batchCount) {
    return cublasSgemmStridedBatched(handle, transa, transb, (int)m, (int)n, (int)k, alpha, A,
                                     (int)lda, strideA, B, (int)ldb, strideB, beta, C, (int)ldc,
                                     strideC, (int)batchCount);
}

cublasStatus_t cublasSgemm_64(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                              const float *alpha, const float *A, int64_t lda, const float *B,
                              int64_t ldb, const float *beta, float *C, int64_t ldc) {
    return cublasSgemmStridedBatched_64(handle, transa, transb, m, n, k, alpha, A, lda, 0, B, ldb,
                                        0, beta, C, ldc, 0, 1);
}

cublasStatus_t cublasSgemv_64(cublasHandle_t handle, cublasOperation_t trans, int64_t m, int64_t n,
                              const float *alpha, const float *A, int64_t lda, const float *x,
                              int64_t incx, const float *beta, float *y, int64_t incy) {
    return cublasSgemv(handle, trans, (int)m, (int)n, alpha, A, (int)lda, x, (int)incx, beta, y,
                       (int)incy);
}
