/* A call of cublasLtMatmul, as plain fields that a test can spoil one by one. */
#pragma once
#include <cublasLt.h>

#include "gpu/gpu.h"

enum { LT_A, LT_B, LT_C, LT_D, LT_MATRICES, LT_WORKSPACE_BYTES = 1 << 20 };

typedef struct lt_matrix {
    float *data;
    int64_t rows, cols, ld, stride;
    int32_t batch, order, type;
    bool has_no_layout;
} lt_matrix;

typedef struct lt_call {
    lt_matrix at[LT_MATRICES];
    int32_t transa, transb, epilogue;
    float scalars[2];
    const float *bias;
    int64_t stride_bias;
    enum { NO_ALGORITHM, FROM_HEURISTIC, WITHOUT_ALIGNMENTS, ALL_ONES } algorithm;
    char *workspace;
    size_t workspace_bytes;
    const float *device_scalars;
    struct lt_setting { /* one more attribute, if it has a size */
        int number;
        size_t bytes;
        int64_t value;
    } setting;
} lt_call;

cublasStatus_t lt_multiply(cublasLtHandle_t handle, const lt_call *call, cudaStream_t stream);
