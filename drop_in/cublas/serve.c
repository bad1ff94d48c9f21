/* Whether a call and its handle's settings let Rungs take it. */
#include "cublas/handles.h"

#include "core/settings.h"
#include "core/shape_list.h"

/* Flags of the math mode that say nothing about FP32. Older headers lack the first. */
enum {
    FP64_EMULATION = 8,
    OTHER_FLAGS = FP64_EMULATION | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
};

/* TF32 is faster than any kernel here, and pedantic math forbids their arithmetic. */
static dispatch_result check_math(const product *call, int mode) {
    const bool is_tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
    if (mode != CUBLAS_DEFAULT_MATH && !is_tf32) return OTHER_MATH;
    return may_use_tf32(is_tf32 || call->allows_tf32) ? ALLOWS_TF32 : TAKEN;
}

/* Reading scalars from the device would make the host wait, and would fix their values in a graph.
 */
static dispatch_result check_handle(const handle_state *state, const product *call,
                                    cudaStream_t *stream) {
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
    const dispatch_result by_math = check_math(call, (int)math & ~OTHER_FLAGS);
    if (by_math != TAKEN) return by_math;
    if (pointers != CUBLAS_POINTER_MODE_HOST) return SCALARS_ON_DEVICE;
    return sm_count == 0 ? TAKEN : SM_COUNT_TARGET;
}

static dispatch_result dispatch(handle_state *state, const product *call) {
    if (call->has_other_type) return NOT_FP32;
    if (call->has_other_compute_type) return OTHER_MATH;
    if (call->has_other_algorithm) return OTHER_ALGORITHM;
    cudaStream_t stream = NULL;
    const dispatch_result by_handle = check_handle(state, call, &stream);
    return by_handle == TAKEN ? try_product(&state->backend, call, stream) : by_handle;
}

bool conclude_call(const product *call, dispatch_result result, cublasStatus_t *status) {
    const bool multiplies = result != BAD_ARGUMENT && result != NO_PRODUCT;
    count_call(result, multiplies ? flops_of(call) : 0);
    if (multiplies && !call->has_other_type) list_shape(call);
    *status = result == FAILED ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
    return result <= FAILED;
}

bool serve(handle_state *state, const product *call, cublasStatus_t *status) {
    return conclude_call(call, dispatch(state, call), status);
}
