/* Rungs: single-precision matrix products on NVIDIA GPUs.
 *
 * The library never prints and never exits. Every call returns a status, and after a failure
 * rungs_last_error() says what was wrong. A handle serves one thread at a time. */
#ifndef RUNGS_H
#define RUNGS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RUNGS_API __attribute__((visibility("default")))

typedef enum rungs_status {
    RUNGS_SUCCESS = 0,
    RUNGS_BAD_ARGUMENT = 1, /* nothing was read or written */
    RUNGS_UNSUPPORTED = 2,  /* this GPU cannot run the chosen kernel */
    RUNGS_NO_GPU = 3,       /* no GPU, no driver or one too old, or no code for this GPU */
    RUNGS_CUDA_ERROR = 4,   /* CUDA refused the work */
    RUNGS_OUT_OF_MEMORY = 5
} rungs_status;

/* The values are CBLAS's. For real matrices the conjugate transpose is the transpose. */
typedef enum rungs_layout { RUNGS_ROW_MAJOR = 101, RUNGS_COL_MAJOR = 102 } rungs_layout;
typedef enum rungs_op { RUNGS_OP_N = 111, RUNGS_OP_T = 112, RUNGS_OP_C = 113 } rungs_op;

typedef struct rungs_context *rungs_handle;
struct CUstream_st; /* a cudaStream_t points to one */

/* Creating a handle does not touch the GPU. Products run on the calling thread's current device. */
RUNGS_API rungs_status rungs_create(rungs_handle *handle);
RUNGS_API rungs_status rungs_destroy(rungs_handle handle);

/* The stream for later products; at first the default stream. */
RUNGS_API rungs_status rungs_set_stream(rungs_handle handle, struct CUstream_st *stream);

/* The kernel for later products. At first, and after NULL: the highest FP32 rung that the GPU runs.
 */
RUNGS_API rungs_status rungs_set_kernel(rungs_handle handle, const char *name);

/* Queues C = alpha op(A) op(B) + beta C and returns without waiting. op(A) is m x k, op(B) is k x n
 * and C is m x n. The matrices are in device memory, aligned to 4 bytes, and C overlaps neither A
 * nor B. A leading dimension is the distance in floats between the starts of two rows (row-major)
 * or columns (column-major) as stored: at least their length, and at least 1.
 *
 * When beta is 0, C is not read. When alpha or k is 0, A and B are not read and may be NULL. When m
 * or n is 0, nothing happens. */
RUNGS_API rungs_status rungs_sgemm(rungs_handle handle, rungs_layout layout, rungs_op transa,
                                   rungs_op transb, int64_t m, int64_t n, int64_t k, float alpha,
                                   const float *a, int64_t lda, const float *b, int64_t ldb,
                                   float beta, float *c, int64_t ldc);

/* Why this thread's latest failed call failed; "" if none has. Valid until the next failure. */
RUNGS_API const char *rungs_last_error(void);

/* The kernels, from the bottom rung (index 0) up; NULL past the last. These need no GPU. */
RUNGS_API const char *rungs_kernel_name(int index);
RUNGS_API const char *rungs_kernel_idea(int index);
RUNGS_API const char *rungs_kernel_math(int index);

/* RUNGS_SUCCESS if the current GPU can run the named kernel. NULL asks for any kernel. */
RUNGS_API rungs_status rungs_check_support(const char *name);

RUNGS_API const char *rungs_version(void);

#ifdef __cplusplus
}
#endif
#endif
