// Stands in for nvcc: with this header included first, a .cu file compiles as host C++.
#pragma once
#include <cuda_runtime_api.h>
#include <library_types.h>

#ifdef __cplusplus // curand.h includes this from C too
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <math.h>
#include <utility>

#include "streams.h"
#include "threads.h"

// One block runs at a time, so a static variable is shared by exactly its threads. A kernel that
// runs in clusters must use dynamic shared memory only.
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)

using std::max;
using std::min;

inline void __syncthreads() {
    cpu::sync_block();
}

inline void __syncwarp() {
    cpu::sync_warp();
}

template <typename T>
T __shfl_sync(unsigned /*lanes*/, T value, int lane) {
    const T other = *(const T *)cpu::show_to_warp(&value)[lane];
    cpu::sync_warp();
    return other;
}

template <typename T>
T __shfl_xor_sync(unsigned lanes, T value, int distance) {
    return __shfl_sync(lanes, value, int(threadIdx.x % 32) ^ distance);
}

inline unsigned __ballot_sync(unsigned /*lanes*/, bool vote) {
    const auto *lanes = (const bool *const *)cpu::show_to_warp(&vote);
    unsigned votes = 0;
    for (int lane = 0; lane < 32; lane++) votes |= (unsigned)*lanes[lane] << lane;
    cpu::sync_warp();
    return votes;
}

inline bool __any_sync(unsigned lanes, bool vote) {
    return __ballot_sync(lanes, vote) != 0;
}

inline int __ffsll(long long bits) {
    return __builtin_ffsll(bits);
}

inline int __popcll(unsigned long long bits) {
    return __builtin_popcountll(bits);
}

// Threads change only where one waits, so any statement is atomic.
template <typename T>
T atomicAdd(T *to, T value) {
    return std::exchange(*to, *to + value);
}

template <typename T>
void atomicMax(T *to, T value) {
    *to = max(*to, value);
}

template <typename T>
T __ldcs(const T *from) {
    return *from;
}

template <typename T>
T __ldg(const T *from) {
    return *from;
}

inline float __fadd_rn(float x, float y) {
    return x + y;
}

inline float __fdividef(float x, float y) {
    return x / y;
}

#define __expf expf // glibc declares the name, and does not define it

inline float __uint_as_float(unsigned bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

inline unsigned __float_as_uint(float value) {
    unsigned bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline long long clock64() {
    return (long long)cpu::nanoseconds();
}

template <typename... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute,
                                 int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
    return cpu::launch_kernel(*config, (const void *)kernel, [=] { kernel(arguments...); });
}
#endif
