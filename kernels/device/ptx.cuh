// Inline PTX for any GPU, and what the code is being compiled for. The CPU tests replace each file
// of PTX wrappers with a twin in tests/cpu/device, and compile everything else unchanged.
#pragma once
#include <stdint.h>

// Every kernel is compiled for every target. Its descriptor keeps the wrong GPU from running it.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool TARGET_IS_HOPPER = true;
#else
constexpr bool TARGET_IS_HOPPER = false;
#endif

// An SM of compute capability 12 has only 100 KB of shared memory.
#if __CUDA_ARCH__ / 100 == 12
constexpr bool TARGET_HAS_LITTLE_SHARED = true;
#else
constexpr bool TARGET_HAS_LITTLE_SHARED = false;
#endif

// The shared memory whose size the launch gave.
__device__ inline void *dynamic_shared() {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory is never initialised
    extern __shared__ __align__(1024) unsigned char bytes[];
    return bytes;
}

__device__ inline uint32_t shared_address(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

// Hides where a pointer came from. Otherwise the compiler computes every row's address ahead of
// the main loop, and keeps them all in registers.
__device__ inline const float *opaque(const float *pointer) {
    asm volatile("" : "+l"(pointer));
    return pointer;
}

// The compiler knows this only of a kernel's parameters. For any other pointer it would use generic
// loads and stores, which are slower.
template <typename T>
__device__ inline T *in_global_memory(T *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// Reads a float, and has L2 fetch the whole 128 bytes around it, for other blocks that want them.
__device__ inline float load_with_l2_prefetch(const float *from) {
    float value = 0; // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("ld.global.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return value;
}

// The same, for bytes that are read only once, and so may be evicted first.
__device__ inline float load_once_with_l2_prefetch(const float *from) {
    float value = 0; // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("ld.global.cs.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return value;
}

// Has L2 fetch the 128 bytes around an address.
__device__ inline void prefetch_l2(const float *from) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
}

// The compiler moves no instruction across this. It costs one issue slot, to signal an event that
// only a profiler could see.
__device__ inline void scheduling_barrier() {
    asm volatile("pmevent 0;");
}

// fmaf, which stays on its own side of a scheduling_barrier.
__device__ inline float fma_rn(float a, float b, float acc) {
    asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+f"(acc) : "f"(a), "f"(b) : "memory");
    return acc;
}

// A clock that all SMs share, and that does not change with their frequency.
__device__ inline uint64_t global_nanoseconds() {
    uint64_t now = 0; // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Polls a word of global memory until it differs from this value, and returns it. It orders no
// other access. Whoever is to change the word must already be running, or this may never end.
__device__ inline unsigned wait_for_change(const unsigned *word, unsigned from) {
    for (;;) {
        unsigned now = 0; // NOLINT(misc-const-correctness): the asm writes it
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(word) : "memory");
        if (now != from) return now;
    }
}
