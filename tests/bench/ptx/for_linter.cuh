// What these kernels use of nvcc's headers, for clang-tidy, which cannot read them.
#pragma once
#include "../user/for_linter.cuh"

// Without __CUDACC__, these would give their functions to the host alone.
#pragma clang force_cuda_host_device begin
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#pragma clang force_cuda_host_device end

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own names
// mma.h and cooperative_groups.h are empty without __CUDACC__. These guards empty the other two.
#define _CUDA_BARRIER
#define _CUDA_PIPELINE_H_

__device__ void __threadfence();
__device__ unsigned __ballot_sync(unsigned lanes, int vote);
__device__ float __shfl_down_sync(unsigned lanes, float value, unsigned distance);
__device__ float __shfl_xor_sync(unsigned lanes, float value, int mask);
__device__ size_t __cvta_generic_to_shared(const void *pointer);
__device__ void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0);
__device__ void __pipeline_commit();
__device__ void __pipeline_wait_prior(size_t groups);

extern "C" __device__ void __assert_fail(const char *, const char *, unsigned, const char *);

namespace nvcuda::wmma {
__device__ float __float_to_tf32(float value);
}
// NOLINTEND(bugprone-reserved-identifier)

extern "C" __device__ int printf(const char *, ...);
__device__ unsigned atomicAdd(unsigned *to, unsigned value);

template <typename T>
cudaError_t cudaMalloc(T **pointer, size_t size);
template <typename T>
cudaError_t cudaMallocAsync(T **pointer, size_t size, cudaStream_t stream);
template <typename T>
cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t size);
template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value);

namespace cooperative_groups {
struct thread_block {};
struct thread_block_tile {
    __device__ float shfl_down(float value, unsigned distance) const;
};
__device__ thread_block this_thread_block();
template <unsigned SIZE>
__device__ thread_block_tile tiled_partition(const thread_block &block);
} // namespace cooperative_groups

namespace cuda {
enum thread_scope { thread_scope_block };
template <thread_scope SCOPE>
struct barrier {
    __device__ void arrive_and_wait();
};
template <size_t ALIGNMENT>
struct aligned_size_t {
    __device__ explicit aligned_size_t(size_t size);
};
template <thread_scope SCOPE>
__device__ void init(barrier<SCOPE> *fresh, int count);
template <typename Size, thread_scope SCOPE>
__device__ void memcpy_async(void *to, const void *from, Size size, barrier<SCOPE> &done);
} // namespace cuda

namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major };
template <typename Use, int M, int N, int K, typename T, typename Layout = void>
struct fragment {
    static constexpr int num_elements = 8;
    float x[num_elements];
};
template <typename Fragment>
__device__ void fill_fragment(Fragment &part, float value);
template <typename Fragment>
__device__ void load_matrix_sync(Fragment &part, const void *from, unsigned stride, layout_t = {});
template <typename Fragment>
__device__ void store_matrix_sync(float *to, const Fragment &part, unsigned stride, layout_t);
template <typename A, typename B, typename C>
__device__ void mma_sync(C &d, const A &a, const B &b, const C &c);
} // namespace nvcuda::wmma
