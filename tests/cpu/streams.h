// Work waits in its stream until the host synchronises, which is as late as a GPU could run it.
#pragma once
#include <cstdint>
#include <cuda_runtime_api.h>
#include <functional>

namespace cpu {

void enqueue(cudaStream_t stream, std::function<void()> work);
cudaError_t launch_kernel(const cudaLaunchConfig_t &config, const void *kernel,
                          const std::function<void()> &call);
uint64_t nanoseconds();

} // namespace cpu
