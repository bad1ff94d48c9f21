/* Finding kernels: by name, or the best for a problem and a GPU. Needs no GPU. */
#ifndef RUNGS_REGISTRY_H
#define RUNGS_REGISTRY_H

#include "rungs.h"
#include "rungs_kernel.h"

/* These two have no launcher: they stand for a choice among the rungs. */
extern const rungs_kernel rungs_auto, rungs_auto_fast;

static inline bool rungs_is_automatic(const rungs_kernel *kernel) {
    return kernel == &rungs_auto || kernel == &rungs_auto_fast;
}

static inline size_t rungs_bytes_needed(const rungs_kernel *rung, const rungs_problem *problem,
                                        const rungs_gpu *gpu) {
    return rung->workspace_bytes != NULL ? rung->workspace_bytes(problem, gpu) : 0;
}

/* A NULL name gives a NULL kernel. */
rungs_status rungs_find_kernel(const char *name, const rungs_kernel **kernel);

/* Says what the GPU lacks, if it cannot run the kernel. */
rungs_status rungs_check_gpu(const rungs_kernel *kernel, const rungs_gpu *gpu);

/* The kernel itself, or if it is automatic, the highest rung that keeps its promise of accuracy,
 * runs on the GPU and is worthwhile for the problem. */
const rungs_kernel *rungs_choose_rung(const rungs_kernel *kernel, const rungs_problem *problem,
                                      const rungs_gpu *gpu, bool may_use_workspace);

#endif
