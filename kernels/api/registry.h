/* The list of kernels. Needs no GPU. */
#pragma once
#include "rungs.h"
#include "rungs_kernel.h"

/* These two have no launcher: they stand for a choice among the others. */
extern const rungs_kernel rungs_auto, rungs_auto_fast;

static inline bool rungs_is_automatic(const rungs_kernel *kernel) {
    return kernel == &rungs_auto || kernel == &rungs_auto_fast;
}

/* What the kernel needs and the GPU lacks, or NULL. */
const char *rungs_missing(const rungs_kernel *kernel, const rungs_gpu *gpu);

/* NULL past the last. */
const rungs_kernel *rungs_kernel_at(int index);

/* That kernel's model, or NULL. */
const struct rungs_model *rungs_model_at(int index);

/* The same, by the kernel. A user's kernel has none. */
const struct rungs_model *rungs_model_of(const rungs_kernel *kernel);

/* For when CUDA refuses the others: the best of the low rungs, which are never chosen otherwise, or
 * the simplest kernel that takes arrays of pointers. */
const rungs_kernel *rungs_last_resort(const rungs_problem *problem);

/* Of pointers, as rungs_sgemm_batched has. */
bool rungs_takes_arrays(const rungs_kernel *kernel);

/* A NULL name gives a NULL kernel. */
rungs_status rungs_find_kernel(const char *name, const rungs_kernel **kernel);

/* Says what the GPU lacks, if it cannot run the kernel. */
rungs_status rungs_check_gpu(const rungs_kernel *kernel, const rungs_gpu *gpu);

/* Whether this automatic kernel may choose that kernel on this GPU, by their math classes. */
bool rungs_may_choose(const rungs_kernel *automatic, const rungs_kernel *kernel,
                      const rungs_gpu *gpu);
