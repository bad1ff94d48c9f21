/* The real cuBLAS, which the program has loaded for itself. */
#pragma once

/* Of the drop-in's functions, only those that cuBLAS declares are exported. */
#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

/* The formatter cannot lay out a list of macro calls. */
/* clang-format off */
#define ORIGINAL_FUNCTIONS(X) \
    X(cublasGetStream_v2) X(cublasGetPointerMode_v2) X(cublasGetMathMode) X(cublasGetSmCountTarget) \
    X(cublasCreate_v2) X(cublasDestroy_v2) \
    X(cublasSgemm_v2) X(cublasSgemm_v2_64) \
    X(cublasSgemv_v2) X(cublasSgemv_v2_64) \
    X(cublasSgemmStridedBatched) X(cublasSgemmStridedBatched_64) \
    X(cublasSgemmBatched) X(cublasSgemmBatched_64) \
    X(cublasGemmBatchedEx) X(cublasGemmBatchedEx_64) \
    X(cublasSgemmEx) X(cublasSgemmEx_64) \
    X(cublasGemmEx) X(cublasGemmEx_64) \
    X(cublasGemmStridedBatchedEx) X(cublasGemmStridedBatchedEx_64)
/* clang-format on */

/* A function that this cuBLAS lacks is NULL, as they all are if there is no cuBLAS. */
typedef struct original {
#define POINTER_TO(name) __typeof__(name) *(name);
    ORIGINAL_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
} original;

/* The functions of the copy that find_library gives. */
original find_original(const void *caller, int major);
