/* Whether a call and its handle's settings let Rungs take it. */
#include "cublas/handles.h"

#include "core/settings.h"

/* Flags of the math mode that say nothing about FP32. Older headers lack the first. */
enum {
    FP64_EMULATION = 8,
    OTHER_FLAGS = FP64_EMULATION | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
};

/* TF32 is faster than any kernel here, and pedantic math forbids their arithmetic. Reading scalars
 * from the device would make the host wait, and would fix their values in a graph. */
static dispatch_result check_handle(const handle_state *state, cudaStream_t *stream) {
    const original *cublas = &state->cublas;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
    cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
    int sm_count = 0;
    if (cublas->cublasGetSmCountTarget == NULL) return UNSUITED_GPU; /* older than Hopper */
    if (cublas->cublasGetStream_v2(state->handle, stream) != CUBLAS_STATUS_SUCCESS ||
        cublas->cublasGetMathMode(state->handle, &math) != CUBLAS_STATUS_SUCCESS ||
        cublas->cublasGetPointerMode_v2(state->handle, &pointers) != CUBLAS_STATUS_SUCCESS ||
        cublas->cublasGetSmCountTarget(state->handle, &sm_count) != CUBLAS_STATUS_SUCCESS)
        return BAD_ARGUMENT;
    if ((math & ~OTHER_FLAGS) != CUBLAS_DEFAULT_MATH || current_settings()->forces_tf32)
        return OTHER_MATH;
    if (pointers != CUBLAS_POINTER_MODE_HOST) return SCALARS_ON_DEVICE;
    return sm_count == 0 ? TAKEN : SM_COUNT_TARGET;
}

static dispatch_result dispatch(handle_state *state, const product *call) {
    if (call->has_other_type) return NOT_FP32;
    if (call->has_other_compute_type) return OTHER_MATH;
    if (call->has_other_algorithm) return OTHER_ALGORITHM;
    cudaStream_t stream = NULL;
    const dispatch_result by_handle = check_handle(state, &stream);
    return by_handle == TAKEN ? try_product(&state->backend, call, stream) : by_handle;
}

bool serve(handle_state *state, const product *call, cublasStatus_t *status) {
    const dispatch_result result = dispatch(state, call);
    count_call(result);
    *status = result == FAILED ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
    return result <= FAILED;
}
