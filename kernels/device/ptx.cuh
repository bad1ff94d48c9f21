// Every instruction and declaration that is not plain C++, one thin wrapper each. The CPU tests
// replace this file and compile the rest unchanged.
#pragma once
#include <stdint.h>

// Older targets still compile every rung; the descriptor keeps those GPUs from running it.
#if __CUDA_ARCH__ >= 800
#define AMPERE_PTX(...) asm volatile(__VA_ARGS__)
#else
#define AMPERE_PTX(...) __trap()
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define HOPPER_PTX(...) asm volatile(__VA_ARGS__)
constexpr bool TARGET_IS_HOPPER = true;
#else
#define HOPPER_PTX(...) __trap()
constexpr bool TARGET_IS_HOPPER = false;
#endif

// The shared memory whose size the launch gave.
__device__ inline void *dynamic_shared() {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory is never initialised
    extern __shared__ __align__(128) unsigned char bytes[];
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

// Starts a copy of COUNT floats (1, or 4 that are 16-byte aligned) from global to shared memory.
template <int COUNT>
__device__ inline void copy_async(float *to, const float *from) {
    if constexpr (COUNT == 4) // NOLINT(bugprone-branch-clone): the asm differs
        AMPERE_PTX("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                   "l"(from) : "memory");
    else
        AMPERE_PTX("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)),
                   "l"(from) : "memory");
}

// Starts a copy of one float, or with `inside` false, reads nothing and writes a zero.
__device__ inline void copy_async_or_zero(float *to, const float *from, bool inside) {
    AMPERE_PTX("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(inside ? 4 : 0) : "memory");
}

// Closes a group: the copies that this thread started since the last group.
__device__ inline void commit_copies() {
    AMPERE_PTX("cp.async.commit_group;" :: : "memory");
}

// Waits until at most PENDING of this thread's groups are still in flight.
template <int PENDING>
__device__ inline void wait_for_copies() {
    AMPERE_PTX("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

// An mbarrier lives in shared memory and counts arrivals. When the count is reached, its phase
// ends and the next begins. Arriving does not wait, and waiting does not arrive.
struct Barrier {
    uint64_t state;
};

__device__ inline void barrier_init(Barrier *barrier, int arrivals) {
    HOPPER_PTX("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(arrivals) : "memory");
}

__device__ inline void barrier_arrive(Barrier *barrier) {
    HOPPER_PTX("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

// Arrives later, once all the copies that this thread has started have landed.
__device__ inline void barrier_arrive_after_copies(Barrier *barrier) {
    HOPPER_PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(
        shared_address(barrier)) : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, parity 1 counts as ended.
__device__ inline void barrier_wait(Barrier *barrier, int parity) {
    HOPPER_PTX("{ .reg .pred ended;\n"
               "again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1;\n"
               "@!ended bra again; }" ::"r"(shared_address(barrier)),
               "r"(parity) : "memory");
}

// Four consecutive warps together give registers back to their block, or take more from it.
template <int REGISTERS>
__device__ inline void shrink_registers() {
    HOPPER_PTX("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}
template <int REGISTERS>
__device__ inline void grow_registers() {
    HOPPER_PTX("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

// A clock that all multiprocessors share, and that does not change with their frequency.
__device__ inline uint64_t global_nanoseconds() {
    uint64_t now = 0; // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
