/* The handle, and the path from a call to a kernel's launcher. */
#include "rungs.h"

#include <stdlib.h>

#include "arguments.h"
#include "gpu.h"
#include "last_error.h"
#include "registry.h"
#include "scale.h"

struct rungs_context {
    cudaStream_t stream;
    const rungs_kernel *kernel; /* NULL: the highest rung that the GPU runs */
    int device;                 /* the one that `gpu` describes; -1 before the first product */
    rungs_gpu gpu;
};

typedef cudaError_t (*launcher)(const rungs_problem *, const rungs_gpu *, cudaStream_t);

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
    free(handle);
    return RUNGS_SUCCESS;
}

rungs_status rungs_set_stream(rungs_handle handle, cudaStream_t stream) {
    if (handle == NULL) return null_handle();
    handle->stream = stream;
    return RUNGS_SUCCESS;
}

rungs_status rungs_set_kernel(rungs_handle handle, const char *name) {
    if (handle == NULL) return null_handle();
    return rungs_find_kernel(name, &handle->kernel);
}

rungs_status rungs_check_support(const char *name) {
    const rungs_kernel *kernel = NULL;
    rungs_gpu gpu;
    rungs_status status = rungs_find_kernel(name, &kernel);
    if (status == RUNGS_SUCCESS) status = rungs_query_gpu(&gpu);
    if (status == RUNGS_SUCCESS) status = rungs_choose_kernel(&gpu, &kernel);
    return status;
}

const char *rungs_version(void) {
    return RUNGS_VERSION;
}

static rungs_status follow_current_device(rungs_handle handle) {
    int device = -1;
    if (cudaGetDevice(&device) == cudaSuccess && device == handle->device) return RUNGS_SUCCESS;
    const rungs_status status = rungs_query_gpu(&handle->gpu);
    handle->device = status == RUNGS_SUCCESS ? device : -1;
    return status;
}

/* A column-major matrix is its row-major transpose, and (A B)^T = B^T A^T. */
static rungs_arguments as_row_major(const rungs_arguments *call) {
    if (call->layout == RUNGS_ROW_MAJOR) return *call;
    return (rungs_arguments){
        .layout = RUNGS_ROW_MAJOR,
        .transa = call->transb,
        .transb = call->transa,
        .m = call->n,
        .n = call->m,
        .k = call->k,
        .alpha = call->alpha,
        .beta = call->beta,
        .a = call->b,
        .b = call->a,
        .c = call->c,
        .lda = call->ldb,
        .ldb = call->lda,
        .ldc = call->ldc,
    };
}

static int piece_size(int64_t remaining) {
    return remaining < RUNGS_MAX_SIDE ? (int)remaining : RUNGS_MAX_SIDE;
}

/* The piece of a row-major call whose corner in C is (row, col). */
static rungs_problem piece_at(const rungs_arguments *call, int64_t row, int64_t col) {
    rungs_problem piece = {
        .transa = call->transa != RUNGS_OP_N,
        .transb = call->transb != RUNGS_OP_N,
        .m = piece_size(call->m - row),
        .n = piece_size(call->n - col),
        .k = call->k,
        .alpha = call->alpha,
        .beta = call->beta,
        .c = call->c + row * call->ldc + col,
        .lda = call->lda,
        .ldb = call->ldb,
        .ldc = call->ldc,
    };
    if (rungs_has_product(call)) {
        piece.a = call->a + (piece.transa ? row : row * call->lda);
        piece.b = call->b + (piece.transb ? col * call->ldb : col);
    }
    return piece;
}

static cudaError_t launch_pieces(launcher launch, const rungs_arguments *call,
                                 rungs_handle handle) {
    for (int64_t row = 0; row < call->m; row += RUNGS_MAX_SIDE) {
        for (int64_t col = 0; col < call->n; col += RUNGS_MAX_SIDE) {
            const rungs_problem piece = piece_at(call, row, col);
            const cudaError_t error = launch(&piece, &handle->gpu, handle->stream);
            if (error != cudaSuccess) return error;
        }
    }
    return cudaSuccess;
}

rungs_status rungs_sgemm(rungs_handle handle, rungs_layout layout, rungs_op transa, rungs_op transb,
                         int64_t m, int64_t n, int64_t k, float alpha, const float *a, int64_t lda,
                         const float *b, int64_t ldb, float beta, float *c, int64_t ldc) {
    if (handle == NULL) return null_handle();
    const rungs_arguments given = {layout, transa, transb, m, n,   k,   alpha,
                                   beta,   a,      b,      c, lda, ldb, ldc};
    rungs_status status = rungs_check_arguments(&given);
    if (status != RUNGS_SUCCESS) return status;
    const bool has_product = rungs_has_product(&given);
    if (m == 0 || n == 0 || (!has_product && beta == 1.0f)) return RUNGS_SUCCESS;

    const rungs_kernel *kernel = handle->kernel;
    status = follow_current_device(handle);
    if (status == RUNGS_SUCCESS) status = rungs_choose_kernel(&handle->gpu, &kernel);
    if (status != RUNGS_SUCCESS) return status;

    const rungs_arguments call = as_row_major(&given);
    const cudaError_t error =
        launch_pieces(has_product ? kernel->launch : rungs_scale, &call, handle);
    if (error == cudaSuccess) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_CUDA_ERROR, "CUDA could not launch %s: %s", kernel->name,
                      cudaGetErrorString(error));
}
