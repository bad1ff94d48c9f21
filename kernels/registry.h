/* Finding kernels: by name, or the best that a GPU can run. */
#ifndef RUNGS_REGISTRY_H
#define RUNGS_REGISTRY_H

#include "rungs.h"
#include "rungs_kernel.h"

/* A NULL name gives a NULL kernel, which leaves the choice to rungs_choose_kernel. */
rungs_status rungs_find_kernel(const char *name, const rungs_kernel **kernel);

/* Checks that the GPU can run *kernel, or if that is NULL, sets it to the highest FP32 rung that
 * can. */
rungs_status rungs_choose_kernel(const rungs_gpu *gpu, const rungs_kernel **kernel);

#endif
