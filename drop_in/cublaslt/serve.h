/* The functions of cuBLASLt that the drop-in stands in for. `caller` and `major` are as for
 * find_library. */
#pragma once
#include "cublaslt/descriptors.h"

cublasStatus_t serve_matmul(const matmul *given, const void *caller, int major);
cublasStatus_t serve_destroy(cublasLtHandle_t handle, const void *caller, int major);

/* Define them under any name, with cuBLASLt's parameters. */
#define DEFINE_MATMUL(name, major)                                                                 \
    cublasStatus_t name(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,            \
                        const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,            \
                        const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,             \
                        const void *C, cublasLtMatrixLayout_t Cdesc, void *D,                      \
                        cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,            \
                        void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream) {       \
        const matmul given = {lightHandle, computeDesc,  alpha,                                    \
                              beta,        {A, B, C, D}, {Adesc, Bdesc, Cdesc, Ddesc},             \
                              algo,        workspace,    workspaceSizeInBytes,                     \
                              stream};                                                             \
        return serve_matmul(&given, __builtin_return_address(0), major);                           \
    }
#define DEFINE_DESTROY(name, major)                                                                \
    cublasStatus_t name(cublasLtHandle_t lightHandle) {                                            \
        return serve_destroy(lightHandle, __builtin_return_address(0), major);                     \
    }
