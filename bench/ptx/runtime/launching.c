/* The runtime's functions that launch a kernel, or describe one. */
#include <cuda_occupancy.h>

#include "ptx/runtime/registry.h"
#include "ptx/runtime/runtime.h"

/* What <<< >>> becomes, under names that C reserves. */
unsigned push_configuration(dim3 grid, dim3 block, size_t shared_bytes,
                            cudaStream_t stream) __asm__("__cudaPushCallConfiguration");
cudaError_t pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                              cudaStream_t *stream) __asm__("__cudaPopCallConfiguration");
cudaError_t get_kernel(const void **found, const void *handle) __asm__("__cudaGetKernel");
cudaError_t launch_chevrons(const void *handle, dim3 grid, dim3 block, void **arguments,
                            size_t shared_bytes, cudaStream_t stream) __asm__("__cudaLaunchKernel");

/* A stack, since a launch's arguments may themselves launch. */
static cudaLaunchConfig_t pushed[16];
static int pushed_count;

unsigned push_configuration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    if (pushed_count == COUNT_OF(pushed)) return note_error(cudaErrorInvalidConfiguration);
    pushed[pushed_count++] = (cudaLaunchConfig_t){grid, block, shared_bytes, stream};
    return cudaSuccess;
}

cudaError_t pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream) {
    if (pushed_count == 0) return note_error(cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *how = &pushed[--pushed_count];
    *grid = how->gridDim;
    *block = how->blockDim;
    *shared_bytes = how->dynamicSmemBytes;
    *stream = how->stream;
    return cudaSuccess;
}

cudaError_t get_kernel(const void **found, const void *handle) {
    *found = handle;
    return cudaSuccess;
}

static int resident_blocks(const registered_kernel *k, int threads, size_t dynamic_shared_bytes) {
    const struct cudaDeviceProp *has = device_properties();
    const cudaOccDeviceProp device = {has->major,
                                      has->minor,
                                      has->maxThreadsPerBlock,
                                      has->maxThreadsPerMultiProcessor,
                                      has->regsPerBlock,
                                      has->regsPerMultiprocessor,
                                      has->warpSize,
                                      has->sharedMemPerBlock,
                                      has->sharedMemPerMultiprocessor,
                                      has->multiProcessorCount,
                                      has->sharedMemPerBlockOptin,
                                      has->reservedSharedMemPerBlock};
    const cudaOccFuncAttributes uses = {.maxThreadsPerBlock = has->maxThreadsPerBlock,
                                        .numRegs = k->resources.registers,
                                        .sharedSizeBytes = k->resources.shared_bytes,
                                        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                        .maxDynamicSharedSizeBytes = k->most_dynamic_shared_bytes,
                                        .numBlockBarriers = 1};
    const cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &uses, &state, threads,
                                            dynamic_shared_bytes);
    return result.activeBlocksPerMultiprocessor;
}

static int most_threads(const registered_kernel *k) {
    int threads = device_properties()->maxThreadsPerBlock;
    while (threads > WARP_SIZE && resident_blocks(k, threads, 0) == 0) threads -= WARP_SIZE;
    const int bound = k->kernel.program.most_threads;
    return bound > 0 && bound < threads ? bound : threads;
}

static cudaError_t check_shape(const registered_kernel *k, const launch_shape *s) {
    const struct cudaDeviceProp *has = device_properties();
    for (int d = 0; d < 3; d++)
        if (s->grid[d] - 1 >= (unsigned)has->maxGridSize[d] ||
            s->block[d] - 1 >= (unsigned)has->maxThreadsDim[d])
            return cudaErrorInvalidConfiguration;
    const int threads = (int)(s->block[0] * s->block[1] * s->block[2]);
    if (threads > has->maxThreadsPerBlock) return cudaErrorInvalidConfiguration;
    if (threads > most_threads(k)) return cudaErrorLaunchOutOfResources;
    return s->dynamic_shared_bytes > (size_t)k->most_dynamic_shared_bytes ? cudaErrorInvalidValue
                                                                          : cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    cudaError_t error = cudaSuccess;
    registered_kernel *k = load_kernel_at(func, &error);
    if (k == NULL) return error;
    const launch_shape how = {
        {gridDim.x, gridDim.y, gridDim.z}, {blockDim.x, blockDim.y, blockDim.z}, sharedMem};
    error = check_shape(k, &how);
    if (error != cudaSuccess) return note_error(error);
    queue_work(stream);
    k->was_launched = true;
    if (sticky_error() == cudaSuccess) run_launch(&k->kernel, how, args, &current_call);
    return cudaSuccess; /* a fault shows only later */
}

cudaError_t launch_chevrons(const void *handle, dim3 grid, dim3 block, void **arguments,
                            size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                                        size_t sharedMem, cudaStream_t stream) {
    return cudaLaunchKernel(func, gridDim, blockDim, args, sharedMem, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == cudaLaunchAttributeClusterDimension)
            return refuse_as_unsupported("a launch of clusters");
    return cudaLaunchKernel(func, config->gridDim, config->blockDim, args, config->dynamicSmemBytes,
                            config->stream);
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    cudaError_t error = cudaSuccess;
    registered_kernel *k = load_kernel_at(func, &error);
    if (k == NULL || attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return error;
    if (value < 0 || value > MOST_SHARED_BYTES - k->resources.shared_bytes)
        return note_error(cudaErrorInvalidValue);
    k->most_dynamic_shared_bytes = value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig) {
    (void)func, (void)cacheConfig;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    cudaError_t error = cudaSuccess;
    const registered_kernel *k = load_kernel_at(func, &error);
    if (k == NULL) return error;
    *attr = (struct cudaFuncAttributes){.sharedSizeBytes = k->resources.shared_bytes,
                                        .localSizeBytes = k->resources.local_bytes,
                                        .maxThreadsPerBlock = most_threads(k),
                                        .numRegs = k->resources.registers,
                                        .ptxVersion = 80,
                                        .binaryVersion = 80,
                                        .maxDynamicSharedSizeBytes = k->most_dynamic_shared_bytes};
    return cudaSuccess;
}

cudaError_t cudaFuncGetName(const char **name, const void *func) {
    cudaError_t error = cudaSuccess;
    const registered_kernel *k = load_kernel_at(func, &error);
    if (k != NULL) *name = k->name;
    return error;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
    cudaError_t error = cudaSuccess;
    const registered_kernel *k = load_kernel_at(func, &error);
    if (k != NULL) *numBlocks = resident_blocks(k, blockSize, dynamicSMemSize);
    return error;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags) {
    (void)flags;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize,
                                                         dynamicSMemSize);
}
