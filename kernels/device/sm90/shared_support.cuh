// Hopper's kernels size their tiles for all of its shared memory, which RUNGS_GPU_LIMITS can lower.
#pragma once
#include "rungs_kernel.h"

constexpr int HOPPER_SHARED_BYTES = 227 << 10; // the most that a block can have

inline const char *missing_hopper_shared(const rungs_gpu *gpu) {
    return gpu->shared_bytes >= HOPPER_SHARED_BYTES ? nullptr : "227 KiB of shared memory a block";
}
