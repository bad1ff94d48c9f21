/* Fortran's SGEMM and SGEMV on Rungs, for preloading into the reference BLAS testers.
 * RUNGS_BLAS_KERNEL names the kernel. At exit, stderr gets a count of the calls. */
#include <ctype.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rungs.h"

/* The testers' own, which checks that the right argument was blamed. */
void xerbla_(const char *routine, const int *position, size_t routine_length);

enum { OPERANDS = 3, ALIGNMENT_FLOATS = 64, STAGING_FLOATS = 1 << 14, MAX_KERNELS = 64 };

/* All of an array, padding included: the testers check that only the result has changed. */
typedef struct operand {
    float *host;
    size_t floats;
    size_t offset; /* in the staging buffers */
} operand;

static rungs_handle handle;
static float *pinned, *device;
static long served, refused, products[MAX_KERNELS];

static void require(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "shim failed: %s\n", otherwise);
    _Exit(EXIT_FAILURE);
}

static void require_cuda(cudaError_t error) {
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static void require_rungs(rungs_status status) {
    require(status == RUNGS_SUCCESS, rungs_last_error());
}

static void report(void) {
    fprintf(stderr, "shim served %ld and refused %ld\n", served, refused);
    for (int i = 0; i < MAX_KERNELS; i++)
        if (products[i] > 0)
            fprintf(stderr, "shim ran %s %ld\n", rungs_kernel_name(i), products[i]);
}

static void start_once(void) {
    if (handle != NULL) return;
    const char *kernel = getenv("RUNGS_BLAS_KERNEL");
    require(kernel != NULL, "RUNGS_BLAS_KERNEL must name a kernel");
    require_rungs(rungs_create(&handle));
    require_rungs(rungs_set_kernel(handle, kernel));
    require_cuda(cudaHostAlloc((void **)&pinned, STAGING_FLOATS * sizeof(float), 0));
    require_cuda(cudaMalloc((void **)&device, STAGING_FLOATS * sizeof(float)));
    require(atexit(report) == 0, "atexit refused the report");
}

static rungs_op op_of(const char *letter) {
    switch (toupper((unsigned char)*letter)) {
    case 'N': return RUNGS_OP_N;
    case 'T': return RUNGS_OP_T;
    case 'C': return RUNGS_OP_C;
    default: return (rungs_op)0; // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
    }
}

/* Takes the status of a call with alpha 0 and beta 1, which checks its arguments and does nothing.
 * Rungs' message begins with the name of the one at fault. */
static bool is_refused(rungs_status status, const char *routine, const char *const *arguments) {
    if (status != RUNGS_BAD_ARGUMENT) {
        require_rungs(status);
        return false;
    }
    const char *message = rungs_last_error();
    const size_t length = strcspn(message, " ");
    for (int position = 1; *arguments != NULL; position++, arguments++) {
        if (strlen(*arguments) != length || strncmp(*arguments, message, length) != 0) continue;
        refused++;
        xerbla_(routine, &position, strlen(routine));
        return true;
    }
    require(false, message);
    return true;
}

/* One copy each way for all operands, since its latency is most of a call. Returns the bytes. */
static size_t upload(operand *operands) {
    size_t used = 0;
    for (operand *x = operands; x < operands + OPERANDS; x++) {
        x->offset = used;
        used += (x->floats / ALIGNMENT_FLOATS + 1) * ALIGNMENT_FLOATS;
        require(used <= STAGING_FLOATS, "the operands are larger than the testers' largest");
        memcpy(pinned + x->offset, x->host, x->floats * sizeof(float));
    }
    const size_t bytes = used * sizeof(float);
    require_cuda(cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, NULL));
    return bytes;
}

static void download(const operand *operands, size_t bytes) {
    require_cuda(cudaMemcpy(pinned, device, bytes, cudaMemcpyDeviceToHost));
    for (const operand *x = operands; x < operands + OPERANDS; x++)
        memcpy(x->host, pinned + x->offset, x->floats * sizeof(float));
}

static void count_call(void) {
    served++;
    const char *kernel = rungs_last_kernel(handle);
    if (kernel == NULL) return;
    for (int i = 0; i < MAX_KERNELS && rungs_kernel_name(i) != NULL; i++)
        products[i] += strcmp(rungs_kernel_name(i), kernel) == 0;
}

// NOLINTBEGIN(misc-use-internal-linkage): Fortran needs no header.

void sgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const float *alpha, float *a, const int *lda, float *b, const int *ldb,
            const float *beta, float *c, const int *ldc) {
    static const char *const arguments[] = {"transa", "transb", "m",   "n",    "k", "alpha", "a",
                                            "lda",    "b",      "ldb", "beta", "c", "ldc",   NULL};
    start_once();
    const rungs_op op_a = op_of(transa), op_b = op_of(transb);
    if (is_refused(rungs_sgemm(handle, RUNGS_COL_MAJOR, op_a, op_b, *m, *n, *k, 0, device, *lda,
                               device, *ldb, 1, device, *ldc),
                   "SGEMM ", arguments))
        return;

    operand operands[] = {{a, (size_t)*lda * (op_a == RUNGS_OP_N ? *k : *m)},
                          {b, (size_t)*ldb * (op_b == RUNGS_OP_N ? *n : *k)},
                          {c, (size_t)*ldc * *n}};
    const size_t bytes = upload(operands);
    require_rungs(rungs_sgemm(handle, RUNGS_COL_MAJOR, op_a, op_b, *m, *n, *k, *alpha,
                              device + operands[0].offset, *lda, device + operands[1].offset, *ldb,
                              *beta, device + operands[2].offset, *ldc));
    download(operands, bytes);
    count_call();
}

void sgemv_(const char *trans, const int *m, const int *n, const float *alpha, float *a,
            const int *lda, float *x, const int *incx, const float *beta, float *y,
            const int *incy) {
    static const char *const arguments[] = {"trans", "m",    "n",    "alpha", "a",    "lda",
                                            "x",     "incx", "beta", "y",     "incy", NULL};
    start_once();
    const rungs_op op = op_of(trans);
    if (is_refused(rungs_sgemv(handle, RUNGS_COL_MAJOR, op, *m, *n, 0, device, *lda, device, *incx,
                               1, device, *incy),
                   "SGEMV ", arguments))
        return;

    operand operands[] = {{a, (size_t)*lda * *n},
                          {x, (size_t)abs(*incx) * (op == RUNGS_OP_N ? *n : *m)},
                          {y, (size_t)abs(*incy) * (op == RUNGS_OP_N ? *m : *n)}};
    const size_t bytes = upload(operands);
    require_rungs(rungs_sgemv(handle, RUNGS_COL_MAJOR, op, *m, *n, *alpha,
                              device + operands[0].offset, *lda, device + operands[1].offset, *incx,
                              *beta, device + operands[2].offset, *incy));
    download(operands, bytes);
    count_call();
}

// NOLINTEND(misc-use-internal-linkage)
