#include "lt_call.h"

#include <string.h>

/* A value that cuBLASLt refuses just leaves the attribute as it was. */
#define SET(kind, object, attribute, value)                                                        \
    cublasLt##kind##SetAttribute(object, attribute, (const void *)&(value), sizeof(value))

static cublasLtMatrixLayout_t layout_of(const lt_matrix *x) {
    cublasLtMatrixLayout_t layout = NULL;
    if (x->has_no_layout) return NULL;
    MUST(cublasLtMatrixLayoutCreate(&layout, (cudaDataType)x->type, x->rows, x->cols, x->ld));
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_ORDER, x->order);
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, x->batch);
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, x->stride);
    return layout;
}

static cublasLtMatmulDesc_t descriptor_of(const lt_call *call) {
    cublasLtMatmulDesc_t descriptor = NULL;
    const int32_t pointer_mode = call->device_scalars != NULL;
    MUST(cublasLtMatmulDescCreate(&descriptor, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SET(MatmulDesc, descriptor, CUBLASLT_MATMUL_DESC_TRANSA, call->transa);
    SET(MatmulDesc, descriptor, CUBLASLT_MATMUL_DESC_TRANSB, call->transb);
    SET(MatmulDesc, descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE, call->epilogue);
    SET(MatmulDesc, descriptor, CUBLASLT_MATMUL_DESC_BIAS_POINTER, call->bias);
    SET(MatmulDesc, descriptor, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, call->stride_bias);
    SET(MatmulDesc, descriptor, CUBLASLT_MATMUL_DESC_POINTER_MODE, pointer_mode);
    const struct lt_setting *more = &call->setting;
    if (more->bytes > 0)
        cublasLtMatmulDescSetAttribute(descriptor, more->number, &more->value, more->bytes);
    return descriptor;
}

static bool find_algorithm(cublasLtHandle_t handle, const lt_call *call,
                           cublasLtMatmulDesc_t descriptor, const cublasLtMatrixLayout_t *x,
                           cublasLtMatmulHeuristicResult_t *result) {
    if (call->algorithm == ALL_ONES) memset(result, 0xff, sizeof *result);
    if (call->algorithm == NO_ALGORITHM || call->algorithm == ALL_ONES)
        return call->algorithm == ALL_ONES;
    cublasLtMatmulPreference_t wishes = NULL;
    const uint64_t bytes = LT_WORKSPACE_BYTES;
    MUST(cublasLtMatmulPreferenceCreate(&wishes));
    SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, bytes);
    for (int i = 0; i < LT_MATRICES && call->algorithm == FROM_HEURISTIC; i++) {
        const uint32_t bits = (uint32_t)(uintptr_t)call->at[i].data | 256, alignment = bits & -bits;
        SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, alignment);
    }
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(handle, descriptor, x[LT_A], x[LT_B], x[LT_C], x[LT_D], wishes,
                                   1, result, &found);
    MUST(cublasLtMatmulPreferenceDestroy(wishes));
    return found > 0;
}

cublasStatus_t lt_multiply(cublasLtHandle_t handle, const lt_call *call, cudaStream_t stream) {
    cublasLtMatmulDesc_t descriptor = descriptor_of(call);
    cublasLtMatrixLayout_t x[LT_MATRICES];
    for (int i = 0; i < LT_MATRICES; i++) x[i] = layout_of(&call->at[i]);
    cublasLtMatmulHeuristicResult_t chosen;
    const bool has_algorithm = find_algorithm(handle, call, descriptor, x, &chosen);
    const float *scalars = call->device_scalars != NULL ? call->device_scalars : call->scalars;
    const lt_matrix *at = call->at;
    const cublasStatus_t status = cublasLtMatmul(
        handle, descriptor, scalars, at[LT_A].data, x[LT_A], at[LT_B].data, x[LT_B], scalars + 1,
        at[LT_C].data, x[LT_C], at[LT_D].data, x[LT_D], has_algorithm ? &chosen.algo : NULL,
        call->workspace, call->workspace_bytes, stream);
    for (int i = 0; i < LT_MATRICES; i++)
        if (x[i] != NULL) MUST(cublasLtMatrixLayoutDestroy(x[i]));
    MUST(cublasLtMatmulDescDestroy(descriptor));
    return status;
}
