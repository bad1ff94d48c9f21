#include "api/dispatch.h"

#include "api/capture_mode.h"
#include "api/chunks.h"
#include "api/last_error.h"
#include "api/registry.h"
#include "api/scale.h"

static cudaError_t launch_pieces(rungs_handle handle, const rungs_arguments *call,
                                 const rungs_choice *choice, void *workspace) {
    const rungs_kernel *kernel = choice->kernel;
    const int together = kernel->takes_batches ? rungs_piece_shape(call, 0, 0, 0).batch : 1;
    for (int64_t product = 0; product < call->batch; product += together) {
        for (int64_t row = 0; row < call->m; row += RUNGS_MAX_SIDE) {
            for (int64_t col = 0; col < call->n; col += RUNGS_MAX_SIDE) {
                rungs_problem piece = rungs_piece_at(call, product, row, col);
                if (!kernel->takes_batches) piece.batch = 1;
                piece.plan = choice->plan;
                piece.workspace = workspace;
                piece.recomputed = handle->recomputed;
                const cudaError_t error = kernel->launch(&piece, &handle->gpu, handle->stream);
                if (error == cudaSuccess || error == RUNGS_PARTLY_LAUNCHED)
                    handle->may_have_written = true;
                if (error != cudaSuccess) return error;
            }
        }
    }
    return cudaSuccess;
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

/* CUDA loads a kernel at its first launch. One that it had no memory for, it refuses for good. */
static bool has_room_to_load(void) {
    enum { BYTES = 8 << 20 };
    size_t available = 0, total = 0;
    const enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    cudaMemGetInfo(&available, &total);
    swap_capture_mode(mode);
    return available >= BYTES;
}

/* One call, as it goes from kernel to kernel. */
typedef struct attempt {
    rungs_handle handle;
    const rungs_kernel *requested;
    rungs_problem largest;
    rungs_limits limits;
    rungs_choice choice;
} attempt;

/* Where there is no room, the choice becomes the quickest that needs less. */
static rungs_status take_lease(attempt *a, rungs_lease *lease) {
    rungs_handle handle = a->handle;
    for (;;) {
        const cudaError_t error = rungs_take_lease(&handle->workspace, a->choice.workspace_bytes,
                                                   handle->device, handle->stream, lease);
        if (!lacks_room(error)) return launch_status(error, a->choice.kernel->name);
        cudaGetLastError(); /* it is dealt with here, so the program must not find it */
        a->limits.most_workspace_bytes = a->choice.workspace_bytes - 1;
        a->choice = rungs_choose(a->requested, &a->largest, &handle->gpu, &a->limits);
        if (a->choice.workspace_bytes > a->limits.most_workspace_bytes)
            return no_workspace(handle, &a->choice, error);
    }
}

/* After a refused launch. On a full GPU, to try each kernel in turn would lose them all. */
static bool choose_another(attempt *a) {
    if (a->choice.kernel == rungs_last_resort() || a->limits.refusals == RUNGS_MOST_REFUSALS)
        return false;
    a->limits.refused[a->limits.refusals++] = a->choice.kernel;
    const rungs_kernel *next = has_room_to_load() ? a->requested : rungs_last_resort();
    a->choice = rungs_choose(next, &a->largest, &a->handle->gpu, &a->limits);
    return true;
}

rungs_status rungs_dispatch_product(rungs_handle handle, const rungs_kernel *requested,
                                    const rungs_arguments *call) {
    attempt a = {handle, requested, rungs_piece_shape(call, 0, 0, 0), RUNGS_NO_LIMITS};
    a.choice = rungs_choose_again(&handle->choices, requested, &a.largest, &handle->gpu);
    const char *first_refused = NULL;
    cudaError_t first_error = cudaSuccess;
    for (;;) {
        rungs_lease lease;
        const rungs_status leased = take_lease(&a, &lease);
        if (leased != RUNGS_SUCCESS) return leased;
        const cudaError_t error = launch_pieces(handle, call, &a.choice, lease.memory);
        const cudaError_t ended = rungs_end_lease(&lease, handle->stream);
        if (error == cudaSuccess && ended == cudaSuccess) break;
        if (error == cudaSuccess) return launch_status(ended, a.choice.kernel->name);

        if (first_refused == NULL) {
            first_refused = a.choice.kernel->name;
            first_error = error;
        }
        /* A user's launcher need not tell what it queued before it failed. */
        if (!rungs_is_automatic(requested)) handle->may_have_written = true;
        const bool can_start_again = !handle->may_have_written || call->beta == 0.0f;
        if (!rungs_is_automatic(requested) || !can_start_again || !choose_another(&a))
            return launch_status(first_error, first_refused);
        cudaGetLastError();
    }
    handle->last_kernel = a.choice.kernel->name;
    handle->last_plan = a.choice.plan;
    return RUNGS_SUCCESS;
}

rungs_status rungs_dispatch_scaling(rungs_handle handle, const rungs_arguments *call) {
    static const rungs_kernel scaling = {"the scaling of C", .takes_batches = true,
                                         .launch = rungs_scale};
    return launch_status(launch_pieces(handle, call, &(rungs_choice){&scaling}, NULL),
                         scaling.name);
}
