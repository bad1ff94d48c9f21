#include "serve.h"

#include "overlap.h"
#include "report.h"
#include "settings.h"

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

/* `rows` and `cols` are those after the transpose. */
static strided_matrices matrices(const product *p, const void *first, cublasOperation_t op,
                                 int64_t rows, int64_t cols, int64_t ld, int64_t stride) {
    const bool is_plain = op == CUBLAS_OP_N;
    return (strided_matrices){first, is_plain ? rows : cols, is_plain ? cols : rows, ld, p->batch,
                              stride};
}

/* With a negative increment, a vector runs backwards through the same memory. */
static strided_matrices vector(const void *first, int64_t length, int64_t increment) {
    const int64_t step = increment < 0 && increment != INT64_MIN ? -increment : increment;
    return (strided_matrices){first, 1, length, step, 1};
}

/* Such a call is undefined, but cuBLAS often gets it right, and programs have come to rely on that.
 */
static bool output_overlaps_input(const product *p) {
    if (p->is_sgemv) {
        const bool is_plain = p->transa == CUBLAS_OP_N;
        const strided_matrices y = vector(p->c, is_plain ? p->m : p->n, p->ldc);
        return may_overlap(y, matrices(p, p->a, CUBLAS_OP_N, p->m, p->n, p->lda, 0)) ||
               may_overlap(y, vector(p->b, is_plain ? p->n : p->m, p->ldb));
    }
    const strided_matrices c = matrices(p, p->c, CUBLAS_OP_N, p->m, p->n, p->ldc, p->stride_c);
    return may_overlap(c, matrices(p, p->a, p->transa, p->m, p->k, p->lda, p->stride_a)) ||
           may_overlap(c, matrices(p, p->b, p->transb, p->k, p->n, p->ldb, p->stride_b));
}

static dispatch_result check_call(const handle_state *state, const product *call,
                                  cudaStream_t *stream) {
    if (call->has_other_type) return NOT_FP32;
    if (call->has_other_compute_type) return OTHER_MATH;
    if (call->has_other_algorithm) return OTHER_ALGORITHM;
    const dispatch_result by_handle = check_handle(state, stream);
    if (by_handle != TAKEN) return by_handle;
    if (call->alpha == NULL || call->beta == NULL) return BAD_ARGUMENT;
    const bool is_empty = call->m == 0 || call->n == 0 || call->k == 0 || call->batch == 0;
    if (is_empty || *(const float *)call->alpha == 0.0f) return NO_PRODUCT;
    if (call->m < 0 || call->n < 0 || call->k < 0 || call->batch < 0) return BAD_ARGUMENT;
    return output_overlaps_input(call) ? OVERLAPPING : TAKEN;
}

/* Rungs has been timed only on Hopper, and most of its lead there is from the FP64 tensor cores. */
static rungs_status check_gpu(void) {
    const rungs_status status = rungs_check_math("fp64-sum");
    if (status != RUNGS_SUCCESS) note_error(rungs_last_error());
    return status;
}

/* A cuBLAS handle stays on one device, so its suitability is settled once. Any other failure, such
 * as no memory to load a kernel into, may not last. */
static dispatch_result open_rungs(handle_state *state) {
    if (state->rungs != NULL) return TAKEN;
    const rungs_status status = state->gpu_is_unsuited ? RUNGS_UNSUPPORTED : check_gpu();
    state->gpu_is_unsuited = status == RUNGS_UNSUPPORTED || status == RUNGS_NO_GPU;
    if (state->gpu_is_unsuited) return UNSUITED_GPU;
    if (status != RUNGS_SUCCESS || rungs_create(&state->rungs) != RUNGS_SUCCESS)
        return NOT_LAUNCHED;
    rungs_set_math(state->rungs, current_settings()->math);
    return TAKEN;
}

static bool is_known(cublasOperation_t op) {
    return op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C;
}

static rungs_op as_rungs_op(cublasOperation_t op) {
    return op == CUBLAS_OP_N ? RUNGS_OP_N : RUNGS_OP_T;
}

static rungs_status multiply(rungs_handle rungs, const product *p) {
    if (!is_known(p->transa) || !is_known(p->transb)) return RUNGS_BAD_ARGUMENT;
    const float alpha = *(const float *)p->alpha, beta = *(const float *)p->beta;
    if (p->is_sgemv)
        return rungs_sgemv(rungs, RUNGS_COL_MAJOR, as_rungs_op(p->transa), p->m, p->n, alpha, p->a,
                           p->lda, p->b, p->ldb, beta, p->c, p->ldc);
    return rungs_sgemm_strided_batched(rungs, RUNGS_COL_MAJOR, as_rungs_op(p->transa),
                                       as_rungs_op(p->transb), p->m, p->n, p->k, alpha, p->a,
                                       p->lda, p->stride_a, p->b, p->ldb, p->stride_b, beta, p->c,
                                       p->ldc, p->stride_c, p->batch);
}

static dispatch_result take(handle_state *state, const product *call, cudaStream_t stream) {
    const dispatch_result opened = open_rungs(state);
    if (opened != TAKEN) return opened;
    rungs_set_stream(state->rungs, stream);
    const rungs_status status = multiply(state->rungs, call);
    if (status == RUNGS_SUCCESS) {
        rungs_math needed = RUNGS_MATH_DEFAULT;
        rungs_math_setting(rungs_last_math(state->rungs), &needed);
        return needed == RUNGS_MATH_FAST ? TAKEN_WITH_FAST_MATH : TAKEN;
    }
    if (status == RUNGS_BAD_ARGUMENT) return BAD_ARGUMENT; /* cuBLAS has its own status for it */
    note_error(rungs_last_error());
    const bool needs_old_c = *(const float *)call->beta != 0.0f;
    return needs_old_c && rungs_may_have_written(state->rungs) ? FAILED : NOT_LAUNCHED;
}

bool serve(handle_state *state, const product *call, cublasStatus_t *status) {
    cudaStream_t stream = NULL;
    dispatch_result result = check_call(state, call, &stream);
    if (result == TAKEN) {
        pthread_mutex_lock(&state->lock);
        result = take(state, call, stream);
        pthread_mutex_unlock(&state->lock);
    }
    count_call(result);
    *status = result == FAILED ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
    return result <= FAILED;
}
