// While a stream is being captured, its work goes into a graph, and runs each time that is
// launched.
#pragma once
#include <cuda_runtime_api.h>
#include <functional>

namespace cpu {

bool is_capturing(cudaStream_t stream);

// False if the stream is not being captured.
bool capture(cudaStream_t stream, const std::function<void()> &work);

} // namespace cpu
