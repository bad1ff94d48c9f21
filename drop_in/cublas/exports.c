/* The functions of cuBLAS that the drop-in stands in for, once a handle exists. */
#include "cublas/handles.h"

/* Declares `state` for the handle, and returns early unless its cuBLAS has the function `name`. */
#define FIND_STATE(name)                                                                           \
    handle_state *state = state_of(handle, __builtin_return_address(0));                           \
    if (state == NULL) return CUBLAS_STATUS_ALLOC_FAILED;                                          \
    if (state->cublas.name == NULL) return CUBLAS_STATUS_NOT_INITIALIZED

/* The end of each product's function: Rungs does `call`, or cuBLAS gets the same arguments. */
#define SERVE_OR_PASS(name, ...)                                                                   \
    FIND_STATE(name);                                                                              \
    cublasStatus_t status;                                                                         \
    return serve(state, &call, &status) ? status : state->cublas.name(handle, __VA_ARGS__)

/* Both list N, T and C in that order, and librungs refuses any other value. */
#define OP(op) (rungs_op)(RUNGS_OP_N + (unsigned)(op))

/* Every form gives these arguments the same names. */
#define GEMM_ARGUMENTS OP(transa), OP(transb), m, n, k, alpha, A, lda, B, ldb, beta, C, ldc
#define GEMV_ARGUMENTS OP(trans), RUNGS_OP_N, m, n, 1, alpha, A, lda, x, incx, beta, y, incy
#define BATCH_ARGUMENTS batchCount, strideA, strideB, strideC
#define ARRAY_ARGUMENTS                                                                            \
    OP(transa), OP(transb), m, n, k, alpha, (const void *)Aarray, lda, (const void *)Barray, ldb,  \
        beta, (void *)Carray, ldc, batchCount, .has_arrays = true
#define TYPES .has_other_type = Atype != CUDA_R_32F || Btype != CUDA_R_32F || Ctype != CUDA_R_32F
/* DEFAULT_TENSOR_OP only allows lower precision, which cuBLAS does not use for FP32 on Hopper. */
#define METHOD                                                                                     \
    .allows_tf32 = computeType == CUBLAS_COMPUTE_32F_FAST_TF32,                                    \
    .has_other_compute_type =                                                                      \
        computeType != CUBLAS_COMPUTE_32F && computeType != CUBLAS_COMPUTE_32F_FAST_TF32,          \
    .has_other_algorithm = algo != CUBLAS_GEMM_DEFAULT && algo != CUBLAS_GEMM_DEFAULT_TENSOR_OP

/* Each product has two forms, whose sizes are int and int64_t. */
#define BOTH_FORMS(DEFINE, name) DEFINE(name, int) DEFINE(name##_64, int64_t)

#define SGEMM(name, size)                                                                          \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const float *alpha, const float *A, size lda,      \
                        const float *B, size ldb, const float *beta, float *C, size ldc) {         \
        const product call = {GEMM_ARGUMENTS, .batch = 1};                                         \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);         \
    }
BOTH_FORMS(SGEMM, cublasSgemm_v2)

#define SGEMV(name, size)                                                                          \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t trans, size m, size n,            \
                        const float *alpha, const float *A, size lda, const float *x, size incx,   \
                        const float *beta, float *y, size incy) {                                  \
        const product call = {GEMV_ARGUMENTS, .batch = 1, .is_sgemv = true};                       \
        SERVE_OR_PASS(name, trans, m, n, alpha, A, lda, x, incx, beta, y, incy);                   \
    }
BOTH_FORMS(SGEMV, cublasSgemv_v2)

#define SGEMM_BATCHED(name, size)                                                                  \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const float *alpha, const float *A, size lda,      \
                        long long strideA, const float *B, size ldb, long long strideB,            \
                        const float *beta, float *C, size ldc, long long strideC,                  \
                        size batchCount) {                                                         \
        const product call = {GEMM_ARGUMENTS, BATCH_ARGUMENTS};                                    \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, A, lda, strideA, B, ldb, strideB,      \
                      beta, C, ldc, strideC, batchCount);                                          \
    }
BOTH_FORMS(SGEMM_BATCHED, cublasSgemmStridedBatched)

#define SGEMM_EX(name, size)                                                                       \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const float *alpha, const void *A,                 \
                        cudaDataType Atype, size lda, const void *B, cudaDataType Btype, size ldb, \
                        const float *beta, void *C, cudaDataType Ctype, size ldc) {                \
        const product call = {GEMM_ARGUMENTS, .batch = 1, TYPES};                                  \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, \
                      Ctype, ldc);                                                                 \
    }
BOTH_FORMS(SGEMM_EX, cublasSgemmEx)

#define GEMM_EX(name, size)                                                                        \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const void *alpha, const void *A,                  \
                        cudaDataType Atype, size lda, const void *B, cudaDataType Btype, size ldb, \
                        const void *beta, void *C, cudaDataType Ctype, size ldc,                   \
                        cublasComputeType_t computeType, cublasGemmAlgo_t algo) {                  \
        const product call = {GEMM_ARGUMENTS, .batch = 1, TYPES, METHOD};                          \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, \
                      Ctype, ldc, computeType, algo);                                              \
    }
BOTH_FORMS(GEMM_EX, cublasGemmEx)

#define GEMM_BATCHED_EX(name, size)                                                                \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const void *alpha, const void *A,                  \
                        cudaDataType Atype, size lda, long long strideA, const void *B,            \
                        cudaDataType Btype, size ldb, long long strideB, const void *beta,         \
                        void *C, cudaDataType Ctype, size ldc, long long strideC, size batchCount, \
                        cublasComputeType_t computeType, cublasGemmAlgo_t algo) {                  \
        const product call = {GEMM_ARGUMENTS, BATCH_ARGUMENTS, TYPES, METHOD};                     \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, A, Atype, lda, strideA, B, Btype, ldb, \
                      strideB, beta, C, Ctype, ldc, strideC, batchCount, computeType, algo);       \
    }
BOTH_FORMS(GEMM_BATCHED_EX, cublasGemmStridedBatchedEx)

#define SGEMM_OF_ARRAYS(name, size)                                                                \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const float *alpha, const float *const Aarray[],   \
                        size lda, const float *const Barray[], size ldb, const float *beta,        \
                        float *const Carray[], size ldc, size batchCount) {                        \
        const product call = {ARRAY_ARGUMENTS};                                                    \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, Aarray, lda, Barray, ldb, beta,        \
                      Carray, ldc, batchCount);                                                    \
    }
BOTH_FORMS(SGEMM_OF_ARRAYS, cublasSgemmBatched)

#define GEMM_OF_ARRAYS_EX(name, size)                                                              \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        size m, size n, size k, const void *alpha, const void *const Aarray[],     \
                        cudaDataType Atype, size lda, const void *const Barray[],                  \
                        cudaDataType Btype, size ldb, const void *beta, void *const Carray[],      \
                        cudaDataType Ctype, size ldc, size batchCount,                             \
                        cublasComputeType_t computeType, cublasGemmAlgo_t algo) {                  \
        const product call = {ARRAY_ARGUMENTS, TYPES, METHOD};                                     \
        SERVE_OR_PASS(name, transa, transb, m, n, k, alpha, Aarray, Atype, lda, Barray, Btype,     \
                      ldb, beta, Carray, Ctype, ldc, batchCount, computeType, algo);               \
    }
BOTH_FORMS(GEMM_OF_ARRAYS_EX, cublasGemmBatchedEx)

/* The state is freed first, since another thread's next handle may get the same address. cuBLAS
 * crashes on a handle from before cudaDeviceReset, so that one is skipped, which leaks only a
 * little host memory. */
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    FIND_STATE(cublasDestroy_v2);
    const original cublas = state->cublas;
    const bool was_reset = state->knows_context && !rungs_context_exists(&state->context);
    destroy_state(state);
    return was_reset ? CUBLAS_STATUS_SUCCESS : cublas.cublasDestroy_v2(handle);
}
