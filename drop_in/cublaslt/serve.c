#include "cublaslt/serve.h"

#include "cublas/handles.h"

enum { WORKSPACE_ALIGNMENT = 256 };

static bool suits_alignment(const lt_library *lt, const matmul *given, int matrix) {
    uint32_t least = 0;
    size_t bytes = 0;
    const cublasStatus_t status = lt->cublasLtMatmulAlgoCapGetAttribute(
        given->algorithm, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES + matrix, &least, sizeof least,
        &bytes);
    return status == CUBLAS_STATUS_SUCCESS &&
           (least == 0 || (uintptr_t)given->matrices[matrix] % least == 0);
}

/* Rungs uses neither the algorithm nor the workspace. But a program may count on cuBLASLt to refuse
 * those that do not suit, as when it tries each in turn. */
static bool would_be_accepted(const lt_library *lt, const matmul *given) {
    if ((uintptr_t)given->workspace % WORKSPACE_ALIGNMENT != 0) return false;
    if (given->workspace == NULL && given->workspace_bytes > 0) return false;
    if (given->handle == NULL || given->matrices[MATRIX_C] == NULL) return false;
    if (given->algorithm == NULL) return true;
    const cublasLtMatrixLayout_t *x = given->layouts;
    cublasLtMatmulHeuristicResult_t needs = {0};
    const cublasStatus_t status =
        lt->cublasLtMatmulAlgoCheck(given->handle, given->descriptor, x[MATRIX_A], x[MATRIX_B],
                                    x[MATRIX_C], x[MATRIX_D], given->algorithm, &needs);
    if (status != CUBLAS_STATUS_SUCCESS || needs.workspaceSize > given->workspace_bytes)
        return false;
    for (int i = 0; i < MATRICES; i++)
        if (!suits_alignment(lt, given, i)) return false;
    return true;
}

static dispatch_result dispatch(const lt_library *lt, const matmul *given, const void *caller,
                                product *call) {
    const dispatch_result by_descriptors = read_descriptors(lt, given, call);
    if (by_descriptors != TAKEN) return by_descriptors;
    if (!would_be_accepted(lt, given)) return BAD_ARGUMENT;
    handle_state *state = state_of((cublasHandle_t)given->handle, caller);
    return state != NULL ? try_product(&state->backend, call, given->stream) : NOT_LAUNCHED;
}

cublasStatus_t serve_matmul(const matmul *given, const void *caller, int major) {
    const lt_library *lt = lt_library_of(caller, major);
    if (lt == NULL) return CUBLAS_STATUS_NOT_INITIALIZED;
    /* What cuBLAS asks of cuBLASLt has been passed already, or is part of some other routine. */
    if (!lt->serves_cublas) {
        product call;
        cublasStatus_t status;
        const dispatch_result result = dispatch(lt, given, caller, &call);
        if (conclude_call(&call, result, &status)) return status;
    }
    const void *const *at = given->matrices;
    const cublasLtMatrixLayout_t *x = given->layouts;
    return lt->cublasLtMatmul(given->handle, given->descriptor, given->alpha, at[MATRIX_A],
                              x[MATRIX_A], at[MATRIX_B], x[MATRIX_B], given->beta, at[MATRIX_C],
                              x[MATRIX_C], (void *)at[MATRIX_D], x[MATRIX_D], given->algorithm,
                              given->workspace, given->workspace_bytes, given->stream);
}

/* The state is freed first, since another thread's next handle may get the same address. */
cublasStatus_t serve_destroy(cublasLtHandle_t handle, const void *caller, int major) {
    const lt_library *lt = lt_library_of(caller, major);
    if (lt == NULL) return CUBLAS_STATUS_NOT_INITIALIZED;
    forget_handle((cublasHandle_t)handle);
    return lt->cublasLtDestroy(handle);
}
