/* The kernel that scales C, which also serves to ask CUDA about the library's compiled code. */
#pragma once
#include "rungs_kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* C = activation(beta C + bias): all that is left of a product when alpha or k is 0. If the problem
 * has an A, beta scales that m x n matrix instead. */
cudaError_t rungs_scale(const rungs_problem *problem, const rungs_gpu *gpu, cudaStream_t stream);

/* The compute capability that this kernel, and so every other, was compiled for on this GPU. */
cudaError_t rungs_loaded_capability(int *capability);

/* The largest cluster that the device can place, of blocks that each fill an SM. */
int rungs_most_cluster(int device);

#ifdef __cplusplus
}
#endif
