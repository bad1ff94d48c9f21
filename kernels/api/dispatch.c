#include "api/dispatch.h"

#include "api/capture.h"
#include "api/chunks.h"
#include "api/last_error.h"
#include "api/loaded_kernels.h"
#include "api/passes.h"
#include "api/registry.h"
#include "api/scale.h"
#include "api/tunings.h"

rungs_status rungs_follow_current_device(rungs_handle handle) {
    int device = -1;
    if (cudaGetDevice(&device) == cudaSuccess && device == handle->device) return RUNGS_SUCCESS;
    const rungs_status status = rungs_query_tuned_gpu(&handle->gpu, handle->tuning);
    handle->choices = (rungs_choice_cache){0};
    handle->device = status == RUNGS_SUCCESS ? device : -1;
    return status;
}

static const rungs_kernel scaling = {"the scaling of C", .takes_batches = true,
                                     .launch = rungs_scale};

static int products_per_launch(const rungs_kernel *kernel, const rungs_arguments *call) {
    if (!kernel->takes_batches || call->batch == 1) return 1;
    const rungs_model *model = rungs_model_of(kernel);
    if (model != NULL && model->most_batch > 0) return model->most_batch;
    return rungs_chunk_shape(call, 0, 0, 0).batch;
}

static cudaError_t launch_chunks(rungs_handle handle, const rungs_arguments *call,
                                 const rungs_choice *choice, void *workspace) {
    const rungs_kernel *kernel = choice->kernel;
    const int per_launch = products_per_launch(kernel, call);
    for (int64_t product = 0; product < call->batch; product += per_launch) {
        const int64_t left = call->batch - product;
        for (int64_t row = 0; row < call->m; row += RUNGS_MAX_SIDE) {
            for (int64_t col = 0; col < call->n; col += RUNGS_MAX_SIDE) {
                rungs_problem chunk = rungs_chunk_at(call, product, row, col);
                chunk.batch = left < per_launch ? (int)left : per_launch;
                chunk.plan = choice->plan;
                chunk.workspace = workspace;
                chunk.recomputed = handle->recomputed;
                const cudaError_t error = kernel->launch(&chunk, &handle->gpu, handle->stream);
                if (error == cudaSuccess || error == RUNGS_PARTLY_LAUNCHED)
                    handle->may_have_written = true;
                if (error != cudaSuccess) return error;
            }
        }
    }
    return cudaSuccess;
}

/* A tall, thin product's chunks are so brief that the gaps between launches would show. So they go
 * as one batch, unless the plan has a workspace, which was sized for one of them. */
static cudaError_t launch_product(rungs_handle handle, const rungs_arguments *call,
                                  const rungs_choice *choice, void *workspace) {
    const bool has_several = call->m / RUNGS_MAX_SIDE > 1 || call->n / RUNGS_MAX_SIDE > 1;
    if (!has_several || call->batch > 1 || !choice->kernel->takes_batches ||
        choice->workspace_bytes > 0)
        return launch_chunks(handle, call, choice, workspace);
    const rungs_chunk_batch chunks = rungs_as_chunk_batch(call);
    const cudaError_t error = launch_chunks(handle, &chunks.whole, choice, NULL);
    return error == cudaSuccess ? launch_chunks(handle, &chunks.rest, choice, NULL) : error;
}

static cudaError_t launch_passes(rungs_handle handle, const rungs_arguments *call,
                                 const rungs_choice *choice, void *workspace) {
    if (!call->has_epilogue) return launch_product(handle, call, choice, workspace);
    const rungs_model *model = rungs_model_of(choice->kernel);
    rungs_passes passes;
    rungs_plan_passes(call, model != NULL && model->fuses_epilogue, &passes);
    cudaError_t error = cudaSuccess;
    for (int i = 0; i < passes.count && error == cudaSuccess; i++) {
        const rungs_arguments *pass = &passes.at[i];
        error = rungs_has_product(pass)
                    ? launch_product(handle, pass, choice, workspace)
                    : launch_chunks(handle, pass, &(rungs_choice){&scaling}, NULL);
    }
    return error;
}

static rungs_status launch_status(cudaError_t error, const char *what) {
    if (error == cudaSuccess) return RUNGS_SUCCESS;
    if (error == RUNGS_PARTLY_LAUNCHED)
        return rungs_fail(RUNGS_CUDA_ERROR,
                          "CUDA could not launch all of %s, or a kernel had failed", what);
    return rungs_fail(RUNGS_CUDA_ERROR, "CUDA could not launch %s: %s", what,
                      cudaGetErrorString(error));
}

static rungs_status no_workspace(rungs_handle handle, const rungs_choice *choice,
                                 cudaError_t error) {
    if (handle->workspace.supplied != NULL)
        return rungs_fail(RUNGS_OUT_OF_MEMORY,
                          "%s needs a workspace of %zu bytes, but rungs_set_workspace gave it %zu",
                          choice->kernel->name, choice->workspace_bytes,
                          handle->workspace.supplied_bytes);
    return rungs_fail(RUNGS_OUT_OF_MEMORY,
                      "%s needs a workspace of %zu bytes, which CUDA could not allocate: %s",
                      choice->kernel->name, choice->workspace_bytes, cudaGetErrorString(error));
}

static bool lacks_room(cudaError_t error) {
    return error == cudaErrorMemoryAllocation || error == cudaErrorNotSupported;
}

/* CUDA loads a kernel at its first launch. If memory runs out then, every later launch fails. */
static bool has_room_to_load(void) {
    enum { BYTES = 8 << 20 };
    size_t available = 0, total = 0;
    const enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    cudaMemGetInfo(&available, &total);
    swap_capture_mode(mode);
    return available >= BYTES;
}

/* The state of one call, across its fallbacks from kernel to kernel. */
typedef struct dispatch_state {
    rungs_handle handle;
    const rungs_kernel *requested;
    rungs_problem largest;
    rungs_limits limits;
    rungs_choice choice;
} dispatch_state;

/* If the workspace cannot be allocated, falls back to the fastest choice that needs less. */
static rungs_status take_lease(dispatch_state *d, rungs_lease *lease) {
    rungs_handle handle = d->handle;
    for (;;) {
        const cudaError_t error = rungs_take_lease(&handle->workspace, d->choice.workspace_bytes,
                                                   handle->device, handle->stream, lease);
        if (!lacks_room(error)) return launch_status(error, d->choice.kernel->name);
        cudaGetLastError(); /* it is dealt with here, so the program must not find it */
        d->limits.most_workspace_bytes = d->choice.workspace_bytes - 1;
        d->choice = rungs_choose(d->requested, &d->largest, &handle->gpu, &d->limits);
        if (d->choice.workspace_bytes > d->limits.most_workspace_bytes)
            return no_workspace(handle, &d->choice, error);
    }
}

/* After a failed launch. On a full GPU, each kernel that we tried would fail to load for good. */
static bool choose_another(dispatch_state *d) {
    const rungs_kernel *last_resort = rungs_last_resort(&d->largest);
    if (d->choice.kernel == last_resort || d->limits.refusals == RUNGS_MOST_REFUSALS) return false;
    d->limits.refused[d->limits.refusals++] = d->choice.kernel;
    const rungs_kernel *next = has_room_to_load() ? d->requested : last_resort;
    d->choice = rungs_choose(next, &d->largest, &d->handle->gpu, &d->limits);
    return true;
}

rungs_status rungs_dispatch_choice(rungs_handle handle, const rungs_kernel *requested,
                                   const rungs_arguments *call, const rungs_choice *first) {
    dispatch_state d = {handle, requested, rungs_chunk_shape(call, 0, 0, 0), RUNGS_NO_LIMITS,
                        *first};
    const char *first_refused = NULL;
    cudaError_t first_error = cudaSuccess;
    for (;;) {
        rungs_lease lease;
        const rungs_status leased = take_lease(&d, &lease);
        if (leased != RUNGS_SUCCESS) return leased;
        rungs_begin_launches();
        const cudaError_t error = launch_passes(handle, call, &d.choice, lease.memory);
        rungs_end_launches();
        const cudaError_t ended = rungs_end_lease(&lease, handle->stream);
        if (error == cudaSuccess && ended == cudaSuccess) break;
        if (error == cudaSuccess) return launch_status(ended, d.choice.kernel->name);

        if (first_refused == NULL) {
            first_refused = d.choice.kernel->name;
            first_error = error;
        }
        /* A user's launcher need not tell what it queued before it failed. */
        if (!rungs_is_automatic(requested)) handle->may_have_written = true;
        const bool can_start_again =
            !handle->may_have_written || call->beta == 0.0f || call->epilogue.c != NULL;
        if (!rungs_is_automatic(requested) || !can_start_again || !choose_another(&d))
            return launch_status(first_error, first_refused);
        cudaGetLastError();
    }
    handle->last_kernel = d.choice.kernel;
    handle->last_plan = d.choice.plan;
    return RUNGS_SUCCESS;
}

rungs_status rungs_dispatch_product(rungs_handle handle, const rungs_kernel *requested,
                                    const rungs_arguments *call) {
    const rungs_problem largest = rungs_chunk_shape(call, 0, 0, 0);
    const rungs_choice choice =
        rungs_choose_cached(&handle->choices, requested, &largest, &handle->gpu);
    return rungs_dispatch_choice(handle, requested, call, &choice);
}

rungs_status rungs_dispatch_scaling(rungs_handle handle, const rungs_arguments *call) {
    return launch_status(launch_chunks(handle, call, &(rungs_choice){&scaling}, NULL),
                         scaling.name);
}
