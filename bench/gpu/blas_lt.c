/* cuBLASLt has a bias only for a column-major D, so its row-major layouts are of no use here. */
#include "gpu/blas_lt.h"

#include "gpu/column_major.h"

enum { LEFT, RIGHT, OLD_C, OUTPUT, OPERANDS };

typedef struct lt_call {
    cublasLtMatmulDesc_t descriptor;
    cublasLtMatrixLayout_t layouts[OPERANDS];
    const matrix *operands[OPERANDS];
} lt_call;

#define SET(kind, object, attribute, type, value)                                                  \
    MUST(cublasLt##kind##SetAttribute(object, attribute, (const void *)&(type){value},             \
                                      sizeof(type)))

static cublasLtMatrixLayout_t describe_matrix(const storage *s) {
    cublasLtMatrixLayout_t layout = NULL;
    MUST(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, s->inner_size, s->outer_size, s->ld));
    if (s->matrices == 1) return layout;
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t, (int32_t)s->matrices);
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t, s->stride);
    return layout;
}

static cublasLtMatmulDesc_t describe_product(const device_operands *d, bool allows_tf32) {
    static const uint32_t epilogues[EPILOGUES] = {
        [EPILOGUE_DEFAULT] = CUBLASLT_EPILOGUE_DEFAULT,
        [EPILOGUE_RELU] = CUBLASLT_EPILOGUE_RELU,
        [EPILOGUE_GELU] = CUBLASLT_EPILOGUE_GELU,
        [EPILOGUE_BIAS] = CUBLASLT_EPILOGUE_BIAS,
        [EPILOGUE_RELU_BIAS] = CUBLASLT_EPILOGUE_RELU_BIAS,
        [EPILOGUE_GELU_BIAS] = CUBLASLT_EPILOGUE_GELU_BIAS};
    const problem *p = &d->problem;
    const matrix *bias = &d->epilogue_inputs[INPUT_BIAS];
    const column_major order = as_column_major(p);
    cublasLtMatmulDesc_t about = NULL;
    MUST(cublasLtMatmulDescCreate(
        &about, allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SET(MatmulDesc, about, CUBLASLT_MATMUL_DESC_TRANSA, int32_t, order.left_op);
    SET(MatmulDesc, about, CUBLASLT_MATMUL_DESC_TRANSB, int32_t, order.right_op);
    SET(MatmulDesc, about, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t, epilogues[p->epilogue]);
    SET(MatmulDesc, about, CUBLASLT_MATMUL_DESC_BIAS_POINTER, const void *,
        has_bias(p->epilogue) ? bias->data : NULL);
    if (bias->stored.matrices > 1)
        SET(MatmulDesc, about, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, int64_t,
            bias->stored.stride);
    return about;
}

/* The heuristic assumes 256 bytes unless it is told otherwise. */
static uint32_t alignment_of(const matrix *x) {
    const uint64_t stride = x->stored.matrices > 1 ? x->stored.stride : 0;
    const uint64_t bits = (uintptr_t)x->data | (x->stored.ld | stride) * sizeof(float) | 256;
    return (uint32_t)(bits & -bits);
}

static cublasStatus_t choose_algorithm(const gpu *g, const lt_call *call,
                                       struct lt_algorithm *chosen) {
    cublasLtMatmulPreference_t wishes = NULL;
    MUST(cublasLtMatmulPreferenceCreate(&wishes));
    SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t,
        CUBLAS_WORKSPACE_BYTES);
    for (int i = 0; i < OPERANDS; i++)
        SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, uint32_t,
            alignment_of(call->operands[i]));
    const cublasLtMatrixLayout_t *x = call->layouts;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        (cublasLtHandle_t)g->cublas, call->descriptor, x[LEFT], x[RIGHT], x[OLD_C], x[OUTPUT],
        wishes, 1, &chosen->result, &chosen->found);
    MUST(cublasLtMatmulPreferenceDestroy(wishes));
    return status == CUBLAS_STATUS_SUCCESS && chosen->found == 0 ? CUBLAS_STATUS_NOT_SUPPORTED
                                                                 : status;
}

cublasStatus_t queue_lt_matmul(const gpu *g, const device_operands *d, bool allows_tf32) {
    const problem *p = &d->problem;
    const matrix *output = &d->matrices[MATRIX_C];
    const column_major order = as_column_major(p);
    lt_call call = {describe_product(d, allows_tf32),
                    .operands = {&d->matrices[order.left], &d->matrices[order.right],
                                 p->beta != 0 ? &d->epilogue_inputs[INPUT_OLD_C] : output, output}};
    const matrix *const *at = call.operands;
    cublasLtMatrixLayout_t *x = call.layouts;
    for (int i = 0; i < OPERANDS; i++) x[i] = describe_matrix(&at[i]->stored);

    struct lt_algorithm *chosen = &d->algorithms->at[p->epilogue][allows_tf32];
    cublasStatus_t status =
        chosen->found ? CUBLAS_STATUS_SUCCESS : choose_algorithm(g, &call, chosen);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublasLtMatmul(
            (cublasLtHandle_t)g->cublas, call.descriptor, &p->alpha, at[LEFT]->data, x[LEFT],
            at[RIGHT]->data, x[RIGHT], &p->beta, at[OLD_C]->data, x[OLD_C], output->data, x[OUTPUT],
            &chosen->result.algo, g->cublas_workspace, CUBLAS_WORKSPACE_BYTES, g->stream);
    for (int i = 0; i < OPERANDS; i++) MUST(cublasLtMatrixLayoutDestroy(x[i]));
    MUST(cublasLtMatmulDescDestroy(call.descriptor));
    return status;
}
