// For a launcher whose first kernel writes part of C, and whose follow-up kernel writes the rest.
// When a launch fails, the library may try another kernel, but only if C is still untouched.
#pragma once
#include <cuda_runtime.h>

#include "rungs_kernel.h"

// Loading is what fails on a full GPU, so the follow-up is loaded before anything is launched.
template <typename... Parameters>
cudaError_t load_follow_up(void (*kernel)(Parameters...)) {
    cudaFuncAttributes attributes = {};
    return cudaFuncGetAttributes(&attributes, (const void *)kernel);
}

inline cudaError_t follow_up_status(cudaError_t launched) {
    return launched == cudaSuccess ? cudaSuccess : RUNGS_PARTLY_LAUNCHED;
}
