#include "api/scale.h"

#include "device/batch.cuh"
#include "device/fused_epilogue.cuh"
#include "device/launch.cuh"

namespace {

constexpr int BLOCK_X = 32, BLOCK_Y = 8;

__global__ void scale(rungs_problem p) {
    const int row = (int)(blockIdx.y * BLOCK_Y + threadIdx.y);
    const int col = (int)(blockIdx.x * BLOCK_X + threadIdx.x);
    if (row >= p.m || col >= p.n) return;
    const int product = (int)blockIdx.z;
    float *c = c_of(p, product) + (row * p.ldc + col);
    const float *old = p.a != nullptr ? p.a + (product * p.stride_a + row * p.lda + col) : c;
    float value = p.beta == 0.0f ? 0.0f : p.beta * *old;
    BiasActivation<1>(p, product, col).apply(p, value);
    *c = value;
}

} // namespace

cudaError_t rungs_scale(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->n, BLOCK_X), ceil_div(p->m, BLOCK_Y), p->batch);
    return launch(scale, {grid, dim3(BLOCK_X, BLOCK_Y), stream}, *p);
}

cudaError_t rungs_loaded_capability(int *capability) {
    cudaFuncAttributes attributes = {};
    const cudaError_t error = cudaFuncGetAttributes(&attributes, (const void *)scale);
    *capability = attributes.ptxVersion;
    return error;
}

int rungs_most_cluster(int device) {
    constexpr unsigned GRID = 840; // a multiple of every size up to 8
    int has_clusters = 0, shared_bytes = 0, blocks = 0;
    cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, device);
    if (has_clusters == 0) return 1;
    cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    const cudaLaunchConfig_t config = {GRID, BLOCK_X * BLOCK_Y, (size_t)shared_bytes};
    if (cudaOccupancyMaxPotentialClusterSize(&blocks, (const void *)scale, &config) != cudaSuccess)
        cudaGetLastError(); // the kernels can do without
    return max(blocks, 1);
}
