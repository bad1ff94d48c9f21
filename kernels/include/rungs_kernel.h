/* What a kernel gives the library, and what it is given. See docs/adding-a-kernel.md. */
#ifndef RUNGS_KERNEL_H
#define RUNGS_KERNEL_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library cuts a larger C into pieces, so rows and columns fit in an int, and a block that
 * covers 8 or more of them stays within the grid's limit of 65,535. */
enum { RUNGS_MAX_SIDE = 1 << 18 };

/* C = alpha op(A) op(B) + beta C, always row-major. The arguments have been checked: m, n and k are
 * positive, and alpha is not 0. Pointers may be aligned to only 4 bytes, and offsets need 64 bits.
 * When beta is 0, C must not be read. */
typedef struct rungs_problem {
    bool transa, transb;
    int m, n;
    int64_t k;
    float alpha, beta;
    const float *a, *b;
    float *c;
    int64_t lda, ldb, ldc;
    void *workspace;      /* as large as the descriptor asked, aligned to 256 bytes, not cleared */
    uint64_t *recomputed; /* NULL, or where a kernel with a guard adds the outputs it recomputed */
} rungs_problem;

typedef struct rungs_gpu {
    /* The compute capability that the running code was compiled for, 90 for 9.0: the GPU's own, or
     * lower if the build has only older code. */
    int capability;
    int multiprocessors;
    bool fast_fp64; /* at least half as fast as FP32; most GPUs are 32 or 64 times slower */
} rungs_gpu;

typedef struct rungs_kernel {
    const char *name;
    const char *idea; /* one line */
    const char *math; /* "fp32", "fp64-sum" or "split-fp16": what it is verified against */
    /* What the kernel needs and this GPU lacks, or NULL if it can run. Leave it out for any GPU. */
    const char *(*missing)(const rungs_gpu *gpu);
    /* Whether to choose it over the rungs below. Leave it out for always. */
    bool (*worthwhile)(const rungs_problem *problem, const rungs_gpu *gpu);
    /* Never less for a larger m or n. Leave it out for no workspace. */
    size_t (*workspace_bytes)(const rungs_problem *problem, const rungs_gpu *gpu);
    /* Queues the product on the stream, without waiting for it. */
    cudaError_t (*launch)(const rungs_problem *problem, const rungs_gpu *gpu, cudaStream_t stream);
} rungs_kernel;

/* Defines the descriptor of the file NN_<id>.cu, under the name that the registry looks for. */
#define RUNGS_KERNEL(id) extern "C" const rungs_kernel rungs_kernel_##id

#ifdef __cplusplus
}
#endif
#endif
