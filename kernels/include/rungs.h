/* Rungs: single-precision matrix products on NVIDIA GPUs. This header is the reference.
 *
 * Layouts. A matrix is an array of floats in device memory. Its leading dimension, ld, is the
 * distance in floats between the starts of two rows or two columns, so element (i, j) is
 *
 *     x[i * ld + j] when row-major, as in C and PyTorch;
 *     x[i + j * ld] when column-major, as in Fortran, MATLAB and cuBLAS.
 *
 * The leading dimension belongs to the matrix as it is stored, before any transpose. It is at least
 * 1, and at least the length of a row or a column, which is its value for a dense matrix:
 *
 *                      lda with OP_N, OP_T     ldb with OP_N, OP_T     ldc
 *     row-major                 k     m                 n     k        n
 *     column-major              m     k                 k     n        m
 *
 * Streams. A product is queued on the handle's stream, and the call returns without waiting. Until
 * that stream has run it, A and B must not change and C is not ready. Only rungs_destroy and
 * rungs_free_workspace wait, though CUDA itself may as it loads a kernel for the first time, or
 * finds memory on a nearly full GPU.
 *
 * Threads. A handle serves one thread at a time, and may pass from one thread to another. Separate
 * handles work at once from separate threads. A function that takes no handle may be called from
 * any thread at any time.
 *
 * Errors. The library never prints and never exits. A call that can fail returns a status, and
 * rungs_last_error() then says what was wrong. The handle stays usable. A fault while a product
 * runs, as from a pointer to host memory or a matrix smaller than was stated, comes too late for
 * the status: CUDA reports it at the next synchronisation.
 *
 * Versions. A program written for one release works with every later one. */
#ifndef RUNGS_H
#define RUNGS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RUNGS_API __attribute__((visibility("default")))

typedef enum rungs_status {
    RUNGS_SUCCESS = 0,
    RUNGS_BAD_ARGUMENT = 1,  /* nothing was read or written */
    RUNGS_UNSUPPORTED = 2,   /* the chosen kernel cannot run on this GPU, or take this call */
    RUNGS_NO_GPU = 3,        /* no GPU, no driver or one too old, or no code for this GPU */
    RUNGS_CUDA_ERROR = 4,    /* CUDA refused the work; see rungs_may_have_written */
    RUNGS_OUT_OF_MEMORY = 5, /* no memory for a handle, or for the chosen kernel's workspace */
    RUNGS_BAD_SETTING = 6 /* a variable of the environment, or a file that it names, is unusable */
} rungs_status;

/* The values are CBLAS's. For real matrices the conjugate transpose is the transpose. */
typedef enum rungs_layout { RUNGS_ROW_MAJOR = 101, RUNGS_COL_MAJOR = 102 } rungs_layout;
typedef enum rungs_op { RUNGS_OP_N = 111, RUNGS_OP_T = 112, RUNGS_OP_C = 113 } rungs_op;

/* The arithmetic that the library may choose. docs/accuracy.md states what each one promises. */
typedef enum rungs_math {
    RUNGS_MATH_DEFAULT = 0, /* "fp32" or "fp64-sum": never less accurate than plain FP32 */
    RUNGS_MATH_FAST = 1     /* also "split-fp16": FP32's error bound, with a larger constant */
} rungs_math;

typedef struct rungs_context *rungs_handle;
struct CUstream_st; /* a cudaStream_t points to one */

/* Creating a handle does not touch the GPU. Products run on the calling thread's current device,
 * which the handle's stream must belong to. */
RUNGS_API rungs_status rungs_create(rungs_handle *handle);

/* Does what rungs_free_workspace does, and frees the handle. NULL is allowed. A handle may be used
 * or destroyed after cudaDeviceReset, though its stream is then gone. */
RUNGS_API rungs_status rungs_destroy(rungs_handle handle);

/* The stream for later products; at first NULL, which is always the legacy default stream, so pass
 * cudaStreamPerThread for the per-thread one. It is safe to change the stream, or any other
 * setting, while earlier products are in flight, and to destroy the old stream. Products on
 * different streams may run in any order, or at once. */
RUNGS_API rungs_status rungs_set_stream(rungs_handle handle, struct CUstream_st *stream);

/* The arithmetic for later products, unless a kernel is named; at first RUNGS_MATH_DEFAULT. */
RUNGS_API rungs_status rungs_set_math(rungs_handle handle, rungs_math math);

/* The kernel for later products. At first, and after NULL, the library chooses the quickest for the
 * problem, the GPU and the handle's math, and the next quickest if CUDA refuses that one. "auto"
 * and "auto-fast" choose as if the math were RUNGS_MATH_DEFAULT and RUNGS_MATH_FAST, until the next
 * rungs_set_math. */
RUNGS_API rungs_status rungs_set_kernel(rungs_handle handle, const char *name);

/* The same for a kernel of the caller's own, described as in rungs_kernel.h. The descriptor must
 * stay as it is for as long as the handle lives. */
struct rungs_kernel;
RUNGS_API rungs_status rungs_set_descriptor(rungs_handle handle, const struct rungs_kernel *kernel);

/* Later products choose their kernels by this file, which `sgemm-bench calibrate` wrote for the
 * current GPU (docs/tuning.md). At first, and after NULL, they go by the file that RUNGS_TUNING
 * names, which is read once in a process, or else by the library's own constants. A file that is
 * damaged, or for another GPU, gives RUNGS_BAD_SETTING: here it leaves the handle as it was, and in
 * RUNGS_TUNING it fails the rungs_check functions, and the products of any handle that has no file
 * of its own. */
RUNGS_API rungs_status rungs_load_tuning(rungs_handle handle, const char *path);

/* The time that cuBLAS is expected to take, over the time with the handle's present settings, for
 * rungs_sgemm_strided_batched with these arguments; 0 if the kernel has no estimate. It is often
 * 20% out. RUNGS_UNSUPPORTED without a tuning file. For rungs_sgemv, describe the row-major product
 * whose B is x. */
RUNGS_API rungs_status rungs_expected_speedup(rungs_handle handle, rungs_layout layout,
                                              rungs_op transa, rungs_op transb, int64_t m,
                                              int64_t n, int64_t k, float beta, int64_t batch,
                                              double *speedup);

/* Queues C = alpha op(A) op(B) + beta C and returns without waiting. op(A) is m x k, op(B) is k x n
 * and C is m x n. The matrices are aligned to 4 bytes, and C overlaps neither A nor B.
 *
 * When beta is 0, C is not read. When alpha or k is 0, A and B are not read and may be NULL. When m
 * or n is 0, nothing happens.
 *
 * No sum depends on timing, so the same call on the same GPU gives the same bits whenever it runs
 * the same kernel and plan. With the same tuning it always does, unless there was no room for a
 * workspace or CUDA refused a launch. Another leading dimension or alignment may change the order
 * of a sum. A call can be captured in a CUDA graph, and remembers nothing about its matrices. */
RUNGS_API rungs_status rungs_sgemm(rungs_handle handle, rungs_layout layout, rungs_op transa,
                                   rungs_op transb, int64_t m, int64_t n, int64_t k, float alpha,
                                   const float *a, int64_t lda, const float *b, int64_t ldb,
                                   float beta, float *c, int64_t ldc);

/* Queues `batch` products of one shape, each with rungs_sgemm's meaning, though perhaps not its
 * last bits. The i-th has the matrices a + i stride_a, b + i stride_b and c + i stride_c. A stride
 * is in floats, and may be negative. A stride of 0 gives every product the same A or B, but no two
 * Cs may overlap. */
RUNGS_API rungs_status rungs_sgemm_strided_batched(rungs_handle handle, rungs_layout layout,
                                                   rungs_op transa, rungs_op transb, int64_t m,
                                                   int64_t n, int64_t k, float alpha,
                                                   const float *a, int64_t lda, int64_t stride_a,
                                                   const float *b, int64_t ldb, int64_t stride_b,
                                                   float beta, float *c, int64_t ldc,
                                                   int64_t stride_c, int64_t batch);

/* The same for matrices that lie anywhere, as in cublasSgemmBatched. The i-th product has a[i],
 * b[i] and c[i]. The three arrays are in device memory too, and are read as the product runs.
 *
 * RUNGS_UNSUPPORTED if m or n is over 262,144, or the handle names a rung of the ladder,
 * "matrix-vector" or a kernel of the caller's own. */
RUNGS_API rungs_status rungs_sgemm_batched(rungs_handle handle, rungs_layout layout,
                                           rungs_op transa, rungs_op transb, int64_t m, int64_t n,
                                           int64_t k, float alpha, const float *const *a,
                                           int64_t lda, const float *const *b, int64_t ldb,
                                           float beta, float *const *c, int64_t ldc, int64_t batch);

typedef enum rungs_activation {
    RUNGS_ACTIVATION_NONE = 0,
    RUNGS_ACTIVATION_RELU = 1, /* max(x, 0), and NaN for NaN */
    RUNGS_ACTIVATION_GELU = 2  /* x/2 (1 + tanh(sqrt(2/pi) (x + 0.044715 x^3))) */
} rungs_activation;

/* What is done to the product on its way to D. Any part that is not wanted is 0. */
typedef struct rungs_epilogue {
    const float *c; /* in D's layout. It is only read. NULL means D itself */
    int64_t ldc, stride_c;
    /* One float for each element of a row of D if that is row-major, and of a column if it is
     * column-major, as in cuBLASLt. A stride of 0 gives every product the same bias, or C. */
    const float *bias;
    int64_t stride_bias;
    rungs_activation activation;
} rungs_epilogue;

/* Queues D = activation(alpha op(A) op(B) + beta C + bias) for a strided batch, as cublasLtMatmul
 * does. The sum before the bias has the very bits that rungs_sgemm_strided_batched would give.
 * D overlaps nothing that is read, unless C is just the same matrices. `epilogue` may be NULL.
 *
 * The epilogue is fused into the kernel, except that C is first copied to D if the two differ in
 * their leading dimension, their stride or their place within 16 bytes. The rungs up to "pipelined"
 * and the caller's own kernels fuse nothing, so the copy and the rest each take a pass over D. */
RUNGS_API rungs_status rungs_sgemm_with_epilogue(rungs_handle handle, rungs_layout layout,
                                                 rungs_op transa, rungs_op transb, int64_t m,
                                                 int64_t n, int64_t k, float alpha, const float *a,
                                                 int64_t lda, int64_t stride_a, const float *b,
                                                 int64_t ldb, int64_t stride_b, float beta,
                                                 float *d, int64_t ldd, int64_t stride_d,
                                                 int64_t batch, const rungs_epilogue *epilogue);

/* Queues y = alpha op(A) x + beta y, where A itself is m x n. The elements of x lie incx floats
 * apart, and those of y incy. As in BLAS, an increment must not be 0, a negative one runs backwards
 * from the far end of the same memory, and when m or n is 0, y is not even scaled. The rest is as
 * for rungs_sgemm. */
RUNGS_API rungs_status rungs_sgemv(rungs_handle handle, rungs_layout layout, rungs_op trans,
                                   int64_t m, int64_t n, float alpha, const float *a, int64_t lda,
                                   const float *x, int64_t incx, float beta, float *y,
                                   int64_t incy);

/* Some kernels need a workspace. One that uses split-K takes at most 256 KiB for each SM.
 * split-mma and split-fp16 take about the size of A plus B, once m and n are rounded up to 8 and k
 * to 32. With split-K, split-fp16 adds up to 256 KiB for each SM, or if k is over 16384 and that
 * is more, an eighth of A plus B. The library never chooses either where its whole workspace would
 * be over 1.5 times their size.
 *
 * The handle allocates the workspace in stream order, grows it as needed, and keeps it. A stream
 * that finds it busy with another's product gets a spare, which is freed in stream order and goes
 * back to the device at the next synchronisation. Past 16 busy streams, they take turns. If there
 * is no room, the library makes do with less or none, more slowly and perhaps with other last bits.
 * The exception is a split when rungs_set_kernel has named it, which then fails with
 * RUNGS_OUT_OF_MEMORY.
 *
 * A captured call runs the same kernel, with a workspace that belongs to its graph and to no
 * handle. Products that the graph runs one after another usually share one. The graph has no
 * allocation node, so it can be cloned and nested. Its copies write the same C and use the same
 * workspace, so they must not run at once. Soon after the last copy has been destroyed, CUDA tells
 * the library, and the next product or rungs_free_workspace, on any handle, frees the memory.
 *
 * This gives the bytes that a call would use with the handle's present settings, in any layout. The
 * batch is 1 for rungs_sgemm. For rungs_sgemv, m is y's length, n is 1 and k is x's. */
RUNGS_API rungs_status rungs_workspace_size(rungs_handle handle, int64_t m, int64_t n, int64_t k,
                                            int64_t batch, size_t *bytes);

/* Later products use this device memory, aligned to 256 bytes, and allocate nothing. A product uses
 * it until it finishes, so products that may run at the same time cannot share it. NULL returns to
 * the handle's own. */
RUNGS_API rungs_status rungs_set_workspace(rungs_handle handle, void *memory, size_t bytes);

/* Waits for any product that is still using the handle's own workspace, and frees all of that, with
 * the workspace of every graph that has been destroyed. A later product allocates again. */
RUNGS_API rungs_status rungs_free_workspace(rungs_handle handle);

/* Later products add to *counter, in device memory and in stream order, the number of outputs that
 * the split's range guard recomputed. NULL stops the counting. */
RUNGS_API rungs_status rungs_count_recomputed(rungs_handle handle, uint64_t *counter);

/* The kernel that the handle's latest product ran; NULL if it failed or had nothing to multiply. */
RUNGS_API const char *rungs_last_kernel(rungs_handle handle);

/* That kernel's math class, such as "fp32"; NULL if there is no such kernel, or it names none. */
RUNGS_API const char *rungs_last_math(rungs_handle handle);

/* After a failed product: 0 if its output is certainly unchanged, so that it can be retried. */
RUNGS_API int rungs_may_have_written(rungs_handle handle);

/* How the latest product's kernel divided the work, such as "64x16 tiles, k in 4 slices"; "" if it
 * does not say. For people to read: the wording may change. Valid until the next call with this
 * handle. */
RUNGS_API const char *rungs_last_plan(rungs_handle handle);

/* Why this thread's latest failed call failed; "" if none has. Valid until the next failure. */
RUNGS_API const char *rungs_last_error(void);

/* The ladder's rungs from the bottom (index 0) up, then the kernels for particular shapes, then
 * "auto" and "auto-fast", whose math is the loosest that they may choose; NULL past the last. These
 * need no GPU. */
RUNGS_API int rungs_ladder_size(void);
RUNGS_API const char *rungs_kernel_name(int index);
RUNGS_API const char *rungs_kernel_idea(int index);
RUNGS_API const char *rungs_kernel_math(int index);

typedef enum rungs_kind {
    RUNGS_KIND_NONE = 0,     /* no kernel has that index */
    RUNGS_KIND_RUNG = 1,     /* a rung of the ladder */
    RUNGS_KIND_SHAPED = 2,   /* a kernel for particular shapes */
    RUNGS_KIND_AUTOMATIC = 3 /* a choice among the others */
} rungs_kind;
RUNGS_API rungs_kind rungs_kernel_kind(int index);

/* The strictest setting under which the library may choose the named math class. Needs no GPU. */
RUNGS_API rungs_status rungs_math_setting(const char *name, rungs_math *setting);

/* RUNGS_SUCCESS if the current GPU can run the named kernel. NULL asks for any kernel. */
RUNGS_API rungs_status rungs_check_support(const char *name);

/* RUNGS_SUCCESS if the library may choose the named math class on the current GPU, under some
 * setting. RUNGS_UNSUPPORTED if the GPU is slow at that arithmetic, or runs no kernel with it. */
RUNGS_API rungs_status rungs_check_math(const char *name);

/* Describes the current GPU as kernels see it. rungs_kernel.h defines the struct, and `bytes` is
 * its sizeof, since it may grow. Any part that this version of the library lacks is set to 0. */
struct rungs_gpu;
RUNGS_API rungs_status rungs_describe_gpu(struct rungs_gpu *gpu, size_t bytes);

/* Of the library that is running, such as "0.2.0". */
RUNGS_API const char *rungs_version(void);

#ifdef __cplusplus
}
#endif
#endif
