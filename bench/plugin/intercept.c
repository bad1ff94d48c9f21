/* The runtime's ways to launch a kernel, and exit. With the linker's --wrap, a user's calls come
 * here. */
#include <stddef.h>

#include "plugin.h"

/* The originals are weak, since not every toolkit has them all. */
#define WRAP(type, name, parameters)                                                               \
    type real_##name parameters __asm__("__real_" #name) __attribute__((weak));                    \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters

#define WRAP_PLAIN_LAUNCH(name)                                                                    \
    WRAP(cudaError_t, name,                                                                        \
         (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,        \
          cudaStream_t stream)) {                                                                  \
        return plugin_note_launch(                                                                 \
            kernel, grid, block, shared_bytes,                                                     \
            real_##name(kernel, grid, block, arguments, shared_bytes, stream));                    \
    }

WRAP_PLAIN_LAUNCH(cudaLaunchKernel)
WRAP_PLAIN_LAUNCH(__cudaLaunchKernel) /* what <<< >>> becomes, from CUDA 13 on */
WRAP_PLAIN_LAUNCH(cudaLaunchCooperativeKernel)

WRAP(cudaError_t, cudaLaunchKernelExC,
     (const cudaLaunchConfig_t *how, const void *kernel, void **arguments)) {
    return plugin_note_launch(kernel, how->gridDim, how->blockDim, how->dynamicSmemBytes,
                              real_cudaLaunchKernelExC(how, kernel, arguments));
}

WRAP(void, exit, (int status)) {
    if (plugin_before_exit != NULL) plugin_before_exit();
    real_exit(status);
}
