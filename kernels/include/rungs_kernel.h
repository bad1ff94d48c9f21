/* What a kernel gives the library, and what it is given. See docs/adding-a-kernel.md. */
#ifndef RUNGS_KERNEL_H
#define RUNGS_KERNEL_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rungs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The library cuts a larger C into chunks, so rows and columns fit in an int, and a block that
 * covers 8 or more of them stays within the grid's limit of 65,535. */
enum { RUNGS_MAX_SIDE = 1 << 18 };

/* Likewise for a batch. */
enum { RUNGS_MAX_BATCH = 1 << 15 };

/* How a kernel means to divide a problem. Any field that it has no use for is 0. */
typedef struct rungs_plan {
    int rows, cols; /* of a tile of C */
    int slices;     /* split-K: the number of slices that a tile's k is cut into */
    int cluster;    /* blocks that reduce their slices through distributed shared memory */
    int variant;    /* the kernel's own number for anything else */
} rungs_plan;

/* C = alpha op(A) op(B) + beta C, always row-major. The arguments have been checked: m, n and k are
 * positive, and alpha is not 0. Pointers may be aligned to only 4 bytes, and offsets need 64 bits.
 * A vector is one column, whose leading dimension is its increment, and may be negative.
 * When beta is 0, C must not be read. */
typedef struct rungs_problem { /* NOLINT(clang-analyzer-optin.performance.Padding): released */
    bool transa, transb;
    int m, n;
    int64_t k;
    float alpha, beta;
    const float *a, *b;
    float *c;
    int64_t lda, ldb, ldc;
    int batch; /* 1, unless the descriptor takes batches */
    int64_t stride_a, stride_b, stride_c;
    rungs_plan plan;      /* the one that the descriptor's estimate gave */
    void *workspace;      /* as large as the descriptor asked, aligned to 256 bytes, not cleared */
    uint64_t *recomputed; /* NULL, or where a kernel with a guard adds the outputs it recomputed */
    /* The rest is 0, but for the library's kernels whose models ask for it (cost/model.h). */
    int64_t old_c_offset; /* what beta scales lies this many bytes after each output */
    const float *bias;    /* NULL, or a float for each column */
    int64_t stride_bias;
    rungs_activation activation;
    const float *const *a_array, *const *b_array; /* NULL, or in place of a, b, c and the strides */
    float *const *c_array;
} rungs_problem;

/* A GPU as the library sees it, which is within any RUNGS_GPU_LIMITS. */
typedef struct rungs_gpu {
    /* The compute capability that the running code was compiled for, 90 for 9.0: the GPU's own, or
     * lower if the build has only older code. */
    int capability;
    int multiprocessors; /* the number of SMs */
    bool fast_fp64;      /* an H100, H200 or GH200, whose FP64 is half as fast as FP32 */
    int l2_bytes;
    double gigahertz, memory_gigabytes_a_second; /* the peaks */
    int most_cluster; /* the largest cluster of blocks that it can place; 1 if it has none */
    int shared_bytes; /* the most shared memory that a block can have */
    /* An SM's FMAs in a cycle: in FP32, and on the tensor cores in FP16 with FP32 accumulators. */
    int fp32_fmas, tensor_fmas;
    char name[256];
    const struct rungs_tuning *tuning; /* the cost model's constants; NULL for its first guesses */
} rungs_gpu;

typedef struct rungs_estimate {
    double us; /* with a cold cache; INFINITY if the kernel should not be chosen */
    rungs_plan plan;
} rungs_estimate;

/* Gives the kernel's quickest plan. It may look at the problem's sizes, transposes and batch, and
 * at whether beta is 0, but at nothing else: choices are cached with those as the key. */
typedef rungs_estimate rungs_estimator(const rungs_problem *problem, const rungs_gpu *gpu,
                                       bool may_use_workspace);

#define RUNGS_PARTLY_LAUNCHED cudaErrorLaunchFailure

typedef struct rungs_kernel {
    const char *name;
    const char *idea;   /* one line */
    const char *math;   /* "fp32", "fp64-sum" or "split-fp16": what it is verified against */
    bool takes_batches; /* otherwise it is launched once for each product */
    /* What the kernel needs and this GPU lacks, or NULL if it can run. Leave it out for any GPU. */
    const char *(*missing)(const rungs_gpu *gpu);
    /* Leave it out for a kernel that has no plan, and runs only when it is named. */
    rungs_estimator *estimate;
    /* For the problem's plan. Never less for a larger m, n or batch. Leave it out for none. */
    size_t (*workspace_bytes)(const rungs_problem *problem, const rungs_gpu *gpu);
    /* Queues the product on the stream, without waiting for it. After an error the library may
     * retry with another kernel, so a launcher that fails once it has queued a write to C must
     * return RUNGS_PARTLY_LAUNCHED. That matters only for a library kernel that has an estimate. */
    cudaError_t (*launch)(const rungs_problem *problem, const rungs_gpu *gpu, cudaStream_t stream);
} rungs_kernel;

/* Defines the descriptor of ladder/NN_<id>.cu or shaped/FOLDER/<id>.cu, under the name that the
 * registry looks for. */
#ifndef RUNGS_KERNEL
#define RUNGS_KERNEL(id) extern "C" const rungs_kernel rungs_kernel_##id
#endif

#ifdef __cplusplus
}
#endif
#endif
