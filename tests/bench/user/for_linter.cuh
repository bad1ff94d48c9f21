// What nvcc declares by itself, for clang-tidy, which cannot read nvcc's headers.
#pragma once
#define __CUDACC__ // NOLINT(bugprone-reserved-identifier)
#include <host_defines.h>
#undef __CUDACC__
#include <__clang_cuda_builtin_vars.h>
#include <cuda_runtime_api.h>

// clang takes one of these for <<< >>>, by the toolkit that it finds.
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = nullptr);

__device__ float __uint_as_float(unsigned bits);
__device__ unsigned __float_as_uint(float value);
__device__ float atomicAdd(float *to, float value);
__device__ long long clock64();
