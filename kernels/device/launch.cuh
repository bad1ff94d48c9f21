// Launching without <<< >>>, which returns no error and is not C++.
#pragma once
#include <cuda_runtime.h>

__host__ __device__ constexpr int ceil_div(int total, int piece) {
    return (total + piece - 1) / piece;
}

struct Launch {
    dim3 grid, block;
    cudaStream_t stream;
    size_t shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), const Launch &how, Arguments... arguments) {
    if (how.shared_bytes > 0) { // more than 48 KB must be asked for
        const cudaError_t error = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)how.shared_bytes);
        if (error != cudaSuccess) return error;
    }
    const cudaLaunchConfig_t config = {how.grid, how.block, how.shared_bytes, how.stream};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}
