#include "core/product.h"

#include "api/margin.h"
#include "core/overlap.h"
#include "core/settings.h"

double flops_of(const product *p) {
    if (p->m <= 0 || p->n <= 0 || p->k <= 0 || p->batch <= 0) return 0;
    return 2 * (double)p->m * (double)p->n * (double)p->k * (double)p->batch;
}

/* `rows` and `cols` are those after the transpose. */
static strided_matrices matrices(const product *p, const void *first, rungs_op op, int64_t rows,
                                 int64_t cols, int64_t ld, int64_t stride) {
    const bool is_plain = op == RUNGS_OP_N;
    return (strided_matrices){first, is_plain ? rows : cols, is_plain ? cols : rows, ld, p->batch,
                              stride};
}

/* With a negative increment, a vector runs backwards through the same memory. */
static strided_matrices vector(const void *first, int64_t length, int64_t increment) {
    const int64_t step = increment < 0 && increment != INT64_MIN ? -increment : increment;
    return (strided_matrices){first, 1, length, step, 1};
}

static bool reads_c_apart(const product *p) {
    return p->epilogue.c != NULL && p->epilogue.c != p->c && *(const float *)p->beta != 0.0f;
}

static bool output_overlaps_epilogue(const product *p, strided_matrices d) {
    const rungs_epilogue *e = &p->epilogue;
    if (e->bias != NULL &&
        may_overlap(d, matrices(p, e->bias, RUNGS_OP_N, p->m, 1, 0, e->stride_bias)))
        return true;
    return reads_c_apart(p) &&
           may_overlap(d, matrices(p, e->c, RUNGS_OP_N, p->m, p->n, e->ldc, e->stride_c));
}

/* Such a call is undefined, but cuBLAS often gets it right, and programs rely on that. */
static bool output_overlaps_input(const product *p) {
    if (p->has_arrays) return p->c == p->a || p->c == p->b; /* the host cannot read the pointers */
    if (p->is_sgemv) {
        const bool is_plain = p->transa == RUNGS_OP_N;
        const strided_matrices y = vector(p->c, is_plain ? p->m : p->n, p->ldc);
        return may_overlap(y, matrices(p, p->a, RUNGS_OP_N, p->m, p->n, p->lda, 0)) ||
               may_overlap(y, vector(p->b, is_plain ? p->n : p->m, p->ldb));
    }
    const strided_matrices c = matrices(p, p->c, RUNGS_OP_N, p->m, p->n, p->ldc, p->stride_c);
    return may_overlap(c, matrices(p, p->a, p->transa, p->m, p->k, p->lda, p->stride_a)) ||
           may_overlap(c, matrices(p, p->b, p->transb, p->k, p->n, p->ldb, p->stride_b)) ||
           output_overlaps_epilogue(p, c);
}

static dispatch_result refuse_setting(backend *b) {
    warn_of_setting(rungs_last_error());
    b->refusal = BAD_SETTING;
    return b->refusal;
}

/* A cuBLAS handle stays on one device, so its suitability is settled once. Any other failure, such
 * as no memory to load a kernel into, may not last. */
static dispatch_result open_rungs(backend *b) {
    if (b->rungs != NULL || b->refusal != TAKEN) return b->refusal;
    /* Without a tuning file, a lead is known only on Hopper, and is from its FP64 tensor cores. */
    const rungs_status status =
        current_settings()->has_tuning ? rungs_check_support(NULL) : rungs_check_math("fp64-sum");
    if (status == RUNGS_BAD_SETTING) return refuse_setting(b);
    if (status != RUNGS_SUCCESS) note_error(rungs_last_error());
    if (status == RUNGS_UNSUPPORTED) b->refusal = UNSUITED_GPU;
    if (status == RUNGS_NO_GPU) b->refusal = CANNOT_RUN;
    if (b->refusal != TAKEN) return b->refusal;
    b->has_fast_fp64 = status == RUNGS_SUCCESS && rungs_check_math("fp64-sum") == RUNGS_SUCCESS;
    if (status != RUNGS_SUCCESS || rungs_create(&b->rungs) != RUNGS_SUCCESS) return NOT_LAUNCHED;
    rungs_set_math(b->rungs, current_settings()->math);
    return TAKEN;
}

static rungs_status expect_speedup(rungs_handle rungs, const product *p, double *speedup) {
    const float beta = *(const float *)p->beta;
    if (!p->is_sgemv)
        return rungs_expected_speedup(rungs, RUNGS_COL_MAJOR, p->transa, p->transb, p->m, p->n,
                                      p->k, beta, p->batch, speedup);
    const bool is_plain = p->transa == RUNGS_OP_N; /* and so transposed, when read by rows */
    return rungs_expected_speedup(rungs, RUNGS_ROW_MAJOR, is_plain ? RUNGS_OP_T : RUNGS_OP_N,
                                  RUNGS_OP_N, is_plain ? p->m : p->n, 1, is_plain ? p->n : p->m,
                                  beta, 1, speedup);
}

static dispatch_result check_lead(backend *b, const product *call) {
    /* The FP32 kernels read an array's matrices a float at a time, which no tuning has measured. */
    if (call->has_arrays && !b->has_fast_fp64) return NO_LEAD;
    double speedup = 0;
    const rungs_status status = expect_speedup(b->rungs, call, &speedup);
    if (status == RUNGS_SUCCESS) return speedup >= RUNGS_LEAST_EXPECTED_SPEEDUP ? TAKEN : NO_LEAD;
    if (status == RUNGS_BAD_ARGUMENT) return BAD_ARGUMENT;
    if (status == RUNGS_UNSUPPORTED || status == RUNGS_BAD_SETTING) return refuse_setting(b);
    note_error(rungs_last_error());
    return NOT_LAUNCHED;
}

static rungs_status multiply(rungs_handle rungs, const product *p) {
    const float alpha = *(const float *)p->alpha, beta = *(const float *)p->beta;
    if (p->is_sgemv)
        return rungs_sgemv(rungs, RUNGS_COL_MAJOR, p->transa, p->m, p->n, alpha, p->a, p->lda, p->b,
                           p->ldb, beta, p->c, p->ldc);
    if (p->has_arrays)
        return rungs_sgemm_batched(rungs, RUNGS_COL_MAJOR, p->transa, p->transb, p->m, p->n, p->k,
                                   alpha, (const float *const *)p->a, p->lda,
                                   (const float *const *)p->b, p->ldb, beta, (float *const *)p->c,
                                   p->ldc, p->batch);
    return rungs_sgemm_with_epilogue(rungs, RUNGS_COL_MAJOR, p->transa, p->transb, p->m, p->n, p->k,
                                     alpha, p->a, p->lda, p->stride_a, p->b, p->ldb, p->stride_b,
                                     beta, p->c, p->ldc, p->stride_c, p->batch, &p->epilogue);
}

static dispatch_result take(backend *b, const product *call, cudaStream_t stream) {
    dispatch_result so_far = open_rungs(b);
    if (so_far == TAKEN && current_settings()->has_tuning) so_far = check_lead(b, call);
    if (so_far != TAKEN) return so_far;
    rungs_set_stream(b->rungs, stream);
    const rungs_status status = multiply(b->rungs, call);
    if (status == RUNGS_SUCCESS) {
        rungs_math needed = RUNGS_MATH_DEFAULT;
        rungs_math_setting(rungs_last_math(b->rungs), &needed);
        return needed == RUNGS_MATH_FAST ? TAKEN_WITH_FAST_MATH : TAKEN;
    }
    if (status == RUNGS_BAD_ARGUMENT) return BAD_ARGUMENT; /* cuBLAS has its own status for it */
    if (status == RUNGS_UNSUPPORTED && call->has_arrays) return TOO_LARGE_FOR_ARRAYS;
    note_error(rungs_last_error());
    const bool needs_old_c = *(const float *)call->beta != 0.0f && !reads_c_apart(call);
    return needs_old_c && rungs_may_have_written(b->rungs) ? FAILED : NOT_LAUNCHED;
}

dispatch_result try_product(backend *b, const product *call, cudaStream_t stream) {
    if (call->alpha == NULL || call->beta == NULL) return BAD_ARGUMENT;
    const bool is_empty = call->m == 0 || call->n == 0 || call->k == 0 || call->batch == 0;
    if (is_empty || *(const float *)call->alpha == 0.0f) return NO_PRODUCT;
    if (call->m < 0 || call->n < 0 || call->k < 0 || call->batch < 0) return BAD_ARGUMENT;
    if (output_overlaps_input(call)) return OVERLAPPING;
    pthread_mutex_lock(&b->lock);
    const dispatch_result result = take(b, call, stream);
    pthread_mutex_unlock(&b->lock);
    return result;
}
