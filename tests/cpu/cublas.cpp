// The part of cuBLAS that the harness uses, as host loops. With CPU_CUBLAS_FLUSHES set, it reads
// subnormal inputs as 0.
#include <cublas_v2.h>
#include <cuda_runtime.h>

struct cublasContext {
    cudaStream_t stream = nullptr;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace {

// To nearest, so that the largest floats become Inf.
float round_to_tf32(float value) {
    return isnan(value) ? value : __uint_as_float((__float_as_uint(value) + 0x1000U) & ~0x1fffU);
}

template <typename T>
struct Operand {
    const T *data;
    int64_t ld;
    cublasOperation_t op;
    bool tf32;
    bool flushes = getenv("CPU_CUBLAS_FLUSHES") != nullptr;

    T at(int row, int col) const {
        const T value = op == CUBLAS_OP_N ? data[col * ld + row] : data[row * ld + col];
        if (flushes && fpclassify(value) == FP_SUBNORMAL) return 0;
        return tf32 ? round_to_tf32((float)value) : value;
    }
};

template <typename T>
cublasStatus_t gemm(cublasHandle_t handle, int m, int n, int k, T alpha, Operand<T> a, Operand<T> b,
                    T beta, T *c, int64_t ldc) {
    cpu::enqueue(handle->stream, [=] {
        for (int col = 0; col < n; col++) {
            for (int row = 0; row < m; row++) {
                T sum = 0, &out = c[col * ldc + row];
                for (int q = 0; q < k && alpha != 0; q++) sum += a.at(row, q) * b.at(q, col);
                out = beta == 0 ? alpha * sum : alpha * sum + beta * out;
            }
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float *alpha,
                           const float *A, int lda, const float *B, int ldb, const float *beta,
                           float *C, int ldc) {
    const bool tf32 =
        handle->math == CUBLAS_TF32_TENSOR_OP_MATH || getenv("NVIDIA_TF32_OVERRIDE") != nullptr;
    return gemm(handle, m, n, k, *alpha, {A, lda, transa, tf32}, {B, ldb, transb, tf32}, *beta, C,
                ldc);
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const double *alpha,
                           const double *A, int lda, const double *B, int ldb, const double *beta,
                           double *C, int ldc) {
    return gemm(handle, m, n, k, *alpha, {A, lda, transa, false}, {B, ldb, transb, false}, *beta, C,
                ldc);
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new cublasContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    handle->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    handle->math = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void * /*workspace*/,
                                  size_t /*workspaceSizeInBytes*/) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType /*type*/, int *value) {
    *value = 0;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t /*status*/) {
    return "error";
}
