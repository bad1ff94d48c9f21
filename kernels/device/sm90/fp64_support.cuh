// What every kernel that uses mma_m16n8k8_f64 needs of the GPU.
#pragma once
#include "rungs_kernel.h"

inline const char *missing_fp64_mma(const rungs_gpu *gpu) {
    return gpu->capability == 90 ? nullptr : "Hopper's FP64 tensor cores (compute capability 9.0)";
}
