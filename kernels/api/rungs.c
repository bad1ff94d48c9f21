/* The functions of rungs.h that take a handle. */
#include "rungs.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/chunks.h"
#include "api/dispatch.h"
#include "api/last_error.h"
#include "api/passes.h"
#include "api/registry.h"
#include "api/tunings.h"
#include "cost/cublas.h"

enum { WORKSPACE_ALIGNMENT = 256 };

static rungs_status null_handle(void) {
    return rungs_fail(RUNGS_BAD_ARGUMENT, "handle is NULL, but must come from rungs_create");
}

rungs_status rungs_create(rungs_handle *handle) {
    if (handle == NULL)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "handle is NULL, but must point to a rungs_handle");
    *handle = malloc(sizeof **handle);
    if (*handle == NULL) return rungs_fail(RUNGS_OUT_OF_MEMORY, "no host memory for a handle");
    **handle = (struct rungs_context){.device = -1};
    return RUNGS_SUCCESS;
}

rungs_status rungs_destroy(rungs_handle handle) {
    if (handle == NULL) return RUNGS_SUCCESS;
    rungs_free_buffers(&handle->workspace);
    free(handle->tuning);
    free(handle);
    return RUNGS_SUCCESS;
}

rungs_status rungs_set_stream(rungs_handle handle, cudaStream_t stream) {
    if (handle == NULL) return null_handle();
    handle->stream = stream;
    return RUNGS_SUCCESS;
}

rungs_status rungs_set_math(rungs_handle handle, rungs_math math) {
    if (handle == NULL) return null_handle();
    if (math != RUNGS_MATH_DEFAULT && math != RUNGS_MATH_FAST)
        return rungs_fail(RUNGS_BAD_ARGUMENT,
                          "math is %d, but must be RUNGS_MATH_DEFAULT (0) or RUNGS_MATH_FAST (1)",
                          (int)math);
    handle->math = math;
    if (rungs_is_automatic(handle->kernel)) handle->kernel = NULL;
    return RUNGS_SUCCESS;
}

rungs_status rungs_set_kernel(rungs_handle handle, const char *name) {
    if (handle == NULL) return null_handle();
    return rungs_find_kernel(name, &handle->kernel);
}

rungs_status rungs_set_descriptor(rungs_handle handle, const rungs_kernel *kernel) {
    if (handle == NULL) return null_handle();
    if (kernel == NULL || kernel->name == NULL || kernel->launch == NULL)
        return rungs_fail(RUNGS_BAD_ARGUMENT,
                          "kernel must point to a descriptor with a name and a launcher");
    handle->kernel = kernel;
    return RUNGS_SUCCESS;
}

rungs_status rungs_load_tuning(rungs_handle handle, const char *path) {
    if (handle == NULL) return null_handle();
    rungs_loaded_tuning *loaded = NULL;
    if (path != NULL) {
        rungs_gpu gpu;
        rungs_status status = rungs_read_tuning(path, &loaded);
        if (status == RUNGS_SUCCESS) status = rungs_query_tuned_gpu(&gpu, loaded);
        if (status != RUNGS_SUCCESS) {
            free(loaded);
            return status;
        }
    }
    free(handle->tuning);
    handle->tuning = loaded;
    handle->device = -1; /* so the next call describes the GPU again, and forgets its choices */
    return RUNGS_SUCCESS;
}

rungs_status rungs_set_workspace(rungs_handle handle, void *memory, size_t bytes) {
    if (handle == NULL) return null_handle();
    if ((uintptr_t)memory % WORKSPACE_ALIGNMENT != 0)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "memory is %p, but must be aligned to %d bytes",
                          memory, WORKSPACE_ALIGNMENT);
    handle->workspace.supplied = memory;
    handle->workspace.supplied_bytes = bytes;
    return RUNGS_SUCCESS;
}

rungs_status rungs_free_workspace(rungs_handle handle) {
    if (handle == NULL) return null_handle();
    rungs_free_buffers(&handle->workspace);
    return RUNGS_SUCCESS;
}

rungs_status rungs_count_recomputed(rungs_handle handle, uint64_t *counter) {
    if (handle == NULL) return null_handle();
    if ((uintptr_t)counter % sizeof *counter != 0)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "counter is %p, but must be aligned to 8 bytes",
                          (void *)counter);
    handle->recomputed = counter;
    return RUNGS_SUCCESS;
}

const char *rungs_last_kernel(rungs_handle handle) {
    return handle != NULL && handle->last_kernel != NULL ? handle->last_kernel->name : NULL;
}

const char *rungs_last_math(rungs_handle handle) {
    return rungs_last_kernel(handle) != NULL ? handle->last_kernel->math : NULL;
}

int rungs_may_have_written(rungs_handle handle) {
    return handle != NULL && handle->may_have_written;
}

const char *rungs_last_plan(rungs_handle handle) {
    if (rungs_last_kernel(handle) == NULL) return "";
    const rungs_plan *plan = &handle->last_plan;
    char *text = handle->plan_text;
    int used = 0;
    text[0] = '\0';
    if (plan->rows > 0)
        used = snprintf(text, RUNGS_PLAN_TEXT_BYTES, "%dx%d tiles",
                        handle->was_col_major ? plan->cols : plan->rows,
                        handle->was_col_major ? plan->rows : plan->cols);
    if (plan->slices > 1)
        snprintf(text + used, RUNGS_PLAN_TEXT_BYTES - used, "%sk in %d slices%s",
                 used > 0 ? ", " : "", plan->slices, plan->cluster > 1 ? " by a cluster" : "");
    return text;
}

rungs_status rungs_check_support(const char *name) {
    const rungs_kernel *kernel = NULL;
    rungs_gpu gpu;
    rungs_status status = rungs_find_kernel(name, &kernel);
    if (status == RUNGS_SUCCESS) status = rungs_query_tuned_gpu(&gpu, NULL);
    if (status == RUNGS_SUCCESS && kernel != NULL) status = rungs_check_gpu(kernel, &gpu);
    return status;
}

const char *rungs_version(void) {
    return RUNGS_VERSION;
}

static const rungs_kernel *requested_kernel(rungs_handle handle) {
    if (handle->kernel != NULL) return handle->kernel;
    return handle->math == RUNGS_MATH_FAST ? &rungs_auto_fast : &rungs_auto;
}

/* Describes the calling thread's current device, and checks that it can run what was requested. */
static rungs_status check_current_device(rungs_handle handle) {
    const rungs_status status = rungs_follow_current_device(handle);
    if (status != RUNGS_SUCCESS) return status;
    return rungs_check_gpu(requested_kernel(handle), &handle->gpu);
}

rungs_status rungs_workspace_size(rungs_handle handle, int64_t m, int64_t n, int64_t k,
                                  int64_t batch, size_t *bytes) {
    if (handle == NULL) return null_handle();
    if (bytes == NULL)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "bytes is NULL, but must point to a size_t");
    rungs_status status = rungs_check_sizes(m, n, k, batch);
    if (status == RUNGS_SUCCESS) status = check_current_device(handle);
    if (status != RUNGS_SUCCESS) return status;

    *bytes = 0;
    if (m == 0 || n == 0 || k == 0 || batch == 0) return RUNGS_SUCCESS;
    for (int way = 0; way < 16; way++) { /* each layout, pair of transposes, and kind of beta */
        const rungs_arguments call = {.transa = way & 1 ? RUNGS_OP_T : RUNGS_OP_N,
                                      .transb = way & 2 ? RUNGS_OP_T : RUNGS_OP_N,
                                      .m = way & 4 ? n : m,
                                      .n = way & 4 ? m : n,
                                      .k = k,
                                      .beta = way & 8 ? 1 : 0,
                                      .batch = batch};
        const rungs_problem largest = rungs_chunk_shape(&call, 0, 0, 0);
        const rungs_choice choice =
            rungs_choose(requested_kernel(handle), &largest, &handle->gpu, &RUNGS_NO_LIMITS);
        if (choice.workspace_bytes > *bytes) *bytes = choice.workspace_bytes;
    }
    return RUNGS_SUCCESS;
}

rungs_status rungs_expected_speedup(rungs_handle handle, rungs_layout layout, rungs_op transa,
                                    rungs_op transb, int64_t m, int64_t n, int64_t k, float beta,
                                    int64_t batch, double *speedup) {
    if (handle == NULL) return null_handle();
    if (speedup == NULL)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "speedup is NULL, but must point to a double");
    const rungs_arguments given = {layout, transa, transb, m, n, k, .beta = beta, .batch = batch};
    rungs_status status = rungs_check_layout(&given);
    if (status == RUNGS_SUCCESS) status = rungs_check_sizes(m, n, k, batch);
    if (status == RUNGS_SUCCESS) status = check_current_device(handle);
    if (status != RUNGS_SUCCESS) return status;
    const rungs_gpu *gpu = &handle->gpu;
    const rungs_section *of_cublas = rungs_section_of(NULL, gpu);
    if (of_cublas == NULL || gpu->tuning->is_built_in || !of_cublas->is_measured)
        return rungs_fail(RUNGS_UNSUPPORTED, "no tuning file has cuBLAS's times on this GPU. Make "
                                             "one with sgemm-bench calibrate");
    *speedup = 1;
    if (m == 0 || n == 0 || k == 0 || batch == 0) return RUNGS_SUCCESS;
    const rungs_arguments call = rungs_as_row_major(&given);
    const rungs_problem largest = rungs_chunk_shape(&call, 0, 0, 0);
    *speedup = rungs_estimate_by(&rungs_model_cublas, &largest, gpu, true).us /
               rungs_choose_cached(&handle->choices, requested_kernel(handle), &largest, gpu).us;
    return RUNGS_SUCCESS;
}

static rungs_status check_arrays(const rungs_kernel *requested, const rungs_arguments *call) {
    if (call->m > RUNGS_MAX_SIDE || call->n > RUNGS_MAX_SIDE)
        return rungs_fail(RUNGS_UNSUPPORTED, "with arrays of pointers, m and n must be at most %d",
                          RUNGS_MAX_SIDE);
    if (rungs_takes_arrays(requested)) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_UNSUPPORTED, "%s does not take arrays of pointers", requested->name);
}

/* For a row-major call whose arguments are good and whose C is not empty. */
static rungs_status queue(rungs_handle handle, const rungs_arguments *call) {
    const bool has_product = rungs_has_product(call);
    if (!has_product && call->beta == 1.0f && call->epilogue.c == NULL &&
        !rungs_has_bias_or_activation(&call->epilogue))
        return RUNGS_SUCCESS;
    if (call->has_arrays && check_arrays(requested_kernel(handle), call)) return RUNGS_UNSUPPORTED;
    const rungs_status status = check_current_device(handle);
    if (status != RUNGS_SUCCESS) return status;
    if (has_product) return rungs_dispatch_product(handle, requested_kernel(handle), call);
    return rungs_dispatch_scaling(handle, call);
}

static rungs_status check_and_queue(rungs_handle handle, const rungs_arguments *given) {
    if (handle == NULL) return null_handle();
    handle->last_kernel = NULL;
    handle->may_have_written = false;
    handle->was_col_major = given->layout == RUNGS_COL_MAJOR;
    const rungs_status status = rungs_check_arguments(given);
    if (status != RUNGS_SUCCESS || given->m == 0 || given->n == 0 || given->batch == 0)
        return status;
    rungs_arguments call = rungs_as_row_major(given);
    call.epilogue = rungs_effective_epilogue(&call);
    return queue(handle, &call);
}

rungs_status rungs_sgemm(rungs_handle handle, rungs_layout layout, rungs_op transa, rungs_op transb,
                         int64_t m, int64_t n, int64_t k, float alpha, const float *a, int64_t lda,
                         const float *b, int64_t ldb, float beta, float *c, int64_t ldc) {
    return rungs_sgemm_strided_batched(handle, layout, transa, transb, m, n, k, alpha, a, lda, 0, b,
                                       ldb, 0, beta, c, ldc, 0, 1);
}

rungs_status rungs_sgemm_strided_batched(rungs_handle handle, rungs_layout layout, rungs_op transa,
                                         rungs_op transb, int64_t m, int64_t n, int64_t k,
                                         float alpha, const float *a, int64_t lda, int64_t stride_a,
                                         const float *b, int64_t ldb, int64_t stride_b, float beta,
                                         float *c, int64_t ldc, int64_t stride_c, int64_t batch) {
    const rungs_arguments given = {layout, transa, transb, m,        n,        k,
                                   alpha,  beta,   a,      b,        c,        lda,
                                   ldb,    ldc,    batch,  stride_a, stride_b, stride_c};
    return check_and_queue(handle, &given);
}

rungs_status rungs_sgemm_batched(rungs_handle handle, rungs_layout layout, rungs_op transa,
                                 rungs_op transb, int64_t m, int64_t n, int64_t k, float alpha,
                                 const float *const *a, int64_t lda, const float *const *b,
                                 int64_t ldb, float beta, float *const *c, int64_t ldc,
                                 int64_t batch) {
    rungs_arguments given = {layout, transa, transb, m,   n,   k,   alpha, beta,
                             NULL,   NULL,   NULL,   lda, ldb, ldc, batch};
    given.has_arrays = true;
    given.a_array = a;
    given.b_array = b;
    given.c_array = c;
    return check_and_queue(handle, &given);
}

rungs_status rungs_sgemm_with_epilogue(rungs_handle handle, rungs_layout layout, rungs_op transa,
                                       rungs_op transb, int64_t m, int64_t n, int64_t k,
                                       float alpha, const float *a, int64_t lda, int64_t stride_a,
                                       const float *b, int64_t ldb, int64_t stride_b, float beta,
                                       float *d, int64_t ldd, int64_t stride_d, int64_t batch,
                                       const rungs_epilogue *epilogue) {
    rungs_arguments given = {layout, transa, transb, m,   n,   k,     alpha,    beta,     a,
                             b,      d,      lda,    ldb, ldd, batch, stride_a, stride_b, stride_d};
    given.has_epilogue = true;
    if (epilogue != NULL) given.epilogue = *epilogue;
    return check_and_queue(handle, &given);
}

rungs_status rungs_sgemv(rungs_handle handle, rungs_layout layout, rungs_op trans, int64_t m,
                         int64_t n, float alpha, const float *a, int64_t lda, const float *x,
                         int64_t incx, float beta, float *y, int64_t incy) {
    if (handle == NULL) return null_handle();
    handle->last_kernel = NULL;
    handle->may_have_written = false;
    handle->was_col_major = false;
    const rungs_vector_arguments given = {layout, trans, m, n,   alpha, beta,
                                          a,      x,     y, lda, incx,  incy};
    const rungs_status status = rungs_check_vector_arguments(&given);
    if (status != RUNGS_SUCCESS || m == 0 || n == 0) return status;
    const rungs_arguments call = rungs_as_one_column(&given);
    return queue(handle, &call);
}
