/* Like an extension of Python's: a library that brings a cuBLAS of its own. */
#include <cublasLt.h>
#include <cublas_v2.h>

int multiply(cublasHandle_t handle) {
    /* Kept from being a tail call, which would hide the caller. */
    const volatile int status =
        cublasSgemv(handle, CUBLAS_OP_N, 0, 0, NULL, NULL, 1, NULL, 1, NULL, NULL, 1);
    return status;
}

int multiply_sized(cublasHandle_t handle, cublasOperation_t trans, int m, int n, int incx) {
    const volatile int status =
        cublasSgemv(handle, trans, m, n, NULL, NULL, m, NULL, incx, NULL, NULL, 1);
    return status;
}

cublasHandle_t create(void) {
    cublasHandle_t handle = NULL;
    cublasCreate(&handle);
    return handle;
}

int lt_multiply(void) {
    return cublasLtMatmul(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                          NULL, NULL, 0, NULL);
}

/* These end in a jump to cuBLAS, which leaves no trace of them on the stack. */

int lt_destroy_by_jump(cublasLtHandle_t handle) {
    return cublasLtDestroy(handle);
}

int create_by_jump(cublasHandle_t *handle) {
    return cublasCreate(handle);
}

int destroy_by_jump(cublasHandle_t handle) {
    return cublasDestroy(handle);
}
