/* From the descriptors of a call of cublasLtMatmul to a product. */
#pragma once
#include "core/product.h"
#include "cublaslt/original.h"

enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_D, MATRICES };

typedef struct matmul {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t descriptor;
    const void *alpha, *beta;
    const void *matrices[MATRICES];
    cublasLtMatrixLayout_t layouts[MATRICES];
    const cublasLtMatmulAlgo_t *algorithm;
    void *workspace;
    size_t workspace_bytes;
    cudaStream_t stream;
} matmul;

/* TAKEN if Rungs has all that they ask for. Either way, the product has its sizes to report. */
dispatch_result read_descriptors(const lt_library *lt, const matmul *given, product *call);
