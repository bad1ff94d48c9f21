// kernels/device/ptx.cuh, in plain C++.
#pragma once
#include <cassert>
#include <cuda_runtime.h>

#include "machine.h"

// One build serves every machine, so this is known only while a kernel runs.
#define TARGET_IS_HOPPER (cpu::target == 90)

constexpr bool TARGET_HAS_LITTLE_SHARED = false;

inline void *dynamic_shared() {
    return cpu::block_shared_memory();
}

inline const float *opaque(const float *pointer) {
    return pointer;
}

template <typename T>
T *in_global_memory(T *pointer) {
    return pointer;
}

inline float load_with_l2_prefetch(const float *from) {
    return *from;
}

inline float load_once_with_l2_prefetch(const float *from) {
    return *from;
}

inline void prefetch_l2(const float *from) {
    (void)*(const volatile float *)from; // so that AddressSanitizer checks the address
}

inline void scheduling_barrier() {
}

inline float fma_rn(float a, float b, float acc) {
    return fmaf(a, b, acc);
}

inline uint64_t global_nanoseconds() {
    return cpu::nanoseconds();
}

inline unsigned wait_for_change(const unsigned *word, unsigned from) {
    cpu::wait_while(*word, from);
    return *word;
}
