#include "api/internals.h"

#include <stdlib.h>
#include <string.h>

#include "api/dispatch.h"
#include "api/gpu_limits.h"
#include "api/last_error.h"
#include "api/registry.h"
#include "api/tunings.h"

static rungs_status describe_gpu(rungs_handle handle, rungs_gpu *gpu) {
    return rungs_query_tuned_gpu(gpu, handle->tuning);
}

/* FP64 that is not known to be fast is tried, unless RUNGS_GPU_LIMITS says that it is slow. */
static bool may_time(const rungs_kernel *kernel, const rungs_gpu *gpu) {
    rungs_gpu_limits limits = {0};
    rungs_parse_gpu_limits(getenv("RUNGS_GPU_LIMITS"), &limits);
    rungs_gpu assumed = *gpu;
    assumed.fast_fp64 = !limits.slow_fp64;
    assumed.tuning = NULL;
    return rungs_may_choose(&rungs_auto_fast, kernel, &assumed);
}

static rungs_choice choose(rungs_math math, const rungs_problem *p, const rungs_gpu *gpu) {
    return rungs_choose(math == RUNGS_MATH_FAST ? &rungs_auto_fast : &rungs_auto, p, gpu,
                        &RUNGS_NO_LIMITS);
}

static rungs_status run(rungs_handle handle, const rungs_kernel *kernel, const rungs_problem *p) {
    const rungs_status status = rungs_follow_current_device(handle);
    if (status != RUNGS_SUCCESS) return status;
    const rungs_arguments call = {RUNGS_ROW_MAJOR,
                                  p->transa ? RUNGS_OP_T : RUNGS_OP_N,
                                  p->transb ? RUNGS_OP_T : RUNGS_OP_N,
                                  p->m,
                                  p->n,
                                  p->k,
                                  p->alpha,
                                  p->beta,
                                  p->a,
                                  p->b,
                                  p->c,
                                  p->lda,
                                  p->ldb,
                                  p->ldc,
                                  p->batch,
                                  p->stride_a,
                                  p->stride_b,
                                  p->stride_c};
    const rungs_problem launched = rungs_as_launched(kernel, p);
    rungs_choice choice = {kernel, p->plan};
    if (kernel->workspace_bytes != NULL)
        choice.workspace_bytes = kernel->workspace_bytes(&launched, &handle->gpu);
    const rungs_status queued = rungs_dispatch_choice(handle, kernel, &call, &choice);
    /* With no room for the workspace, dispatch falls back to another plan. */
    if (queued == RUNGS_SUCCESS && memcmp(&handle->last_plan, &p->plan, sizeof p->plan) != 0)
        return rungs_fail(RUNGS_OUT_OF_MEMORY, "there is no room for its workspace");
    return queued;
}

const rungs_internal_functions *rungs_internals(void) {
    static const rungs_internal_functions functions = {
        describe_gpu, rungs_guess_values, may_time,          choose,
        run,          rungs_parse_tuning, rungs_write_tuning};
    return &functions;
}
