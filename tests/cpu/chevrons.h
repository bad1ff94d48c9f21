// For a user's file on the emulator. The tests rewrite kernel<<<...>>>(...) as a call of this.
#pragma once
#include "cuda_runtime.h"
#include "plugin/plugin.h"

namespace cpu {

template <typename... Parameters>
auto chevrons(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes = 0,
              cudaStream_t stream = nullptr) {
    return [=](Parameters... arguments) {
        const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream};
        plugin_note_launch((const void *)kernel, grid, block, shared_bytes,
                           cudaLaunchKernelEx(&config, kernel, arguments...));
    };
}

} // namespace cpu
