// Every instruction and declaration that is not plain C++, one thin wrapper each. The CPU tests
// replace this file and sm90/mma.cuh, and compile the rest unchanged.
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

// A multiprocessor of compute capability 12 has only 100 KB of shared memory.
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

// Reads a float, and has L2 fetch the whole 128 bytes around it, for other blocks that want them.
__device__ inline float load_with_l2_prefetch(const float *from) {
    float value = 0; // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("ld.global.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return value;
}

// Has L2 fetch the 128 bytes around an address.
__device__ inline void prefetch_l2(const float *from) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
}

// Starts a copy of COUNT floats (1, or 4 that are 16-byte aligned) from global to shared memory.
template <int COUNT>
__device__ inline void cp_async(float *to, const float *from) {
    if constexpr (COUNT == 4) // NOLINT(bugprone-branch-clone): the asm differs
        AMPERE_PTX("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                   "l"(from) : "memory");
    else
        AMPERE_PTX("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)),
                   "l"(from) : "memory");
}

// Starts a copy of one float, or with `inside` false, reads nothing and writes a zero.
__device__ inline void cp_async_or_zero(float *to, const float *from, bool inside) {
    AMPERE_PTX("{ .reg .pred outside; setp.eq.b32 outside, %2, 0;\n"
               "cp.async.ca.shared.global [%0], [%1], 4, outside; }" ::"r"(shared_address(to)),
               "l"(from), "r"((int)inside) : "memory");
}

// How L2 is to treat some data. What is read only once should go first, and not push out the rest.
__device__ inline uint64_t cache_policy(bool read_once) {
    uint64_t first = 0, normal = 0; // NOLINT(misc-const-correctness): the asm writes them
    AMPERE_PTX("createpolicy.fractional.L2::evict_first.b64 %0;\n"
               "createpolicy.fractional.L2::evict_normal.b64 %1;" : "=l"(first),
               "=l"(normal));
    return read_once ? first : normal;
}

// The shared address for cp_async_with_policy. If ptxas 13.0 can see a part of it that all lanes
// share, it may emit an illegal instruction. So `zero` is a 0 that it cannot predict.
using SharedAddress = uint32_t;
__device__ inline SharedAddress opaque_shared_address(float *shared, int zero) {
    return shared_address(shared) ^ zero;
}

// Starts a copy of 16 aligned bytes, to `offset` floats past the place.
__device__ inline void cp_async_with_policy(SharedAddress place, int offset, const float *from,
                                            uint64_t policy) {
    [[maybe_unused]] const uint32_t to = place + 4 * offset;
    AMPERE_PTX("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "l"(policy) : "memory");
}

// Closes a group: the copies that this thread started since the last group.
__device__ inline void cp_async_commit_group() {
    AMPERE_PTX("cp.async.commit_group;" :: : "memory");
}

// Waits until at most PENDING of this thread's groups are still in flight.
template <int PENDING>
__device__ inline void cp_async_wait_group() {
    AMPERE_PTX("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

// An mbarrier lives in shared memory and counts arrivals. When the count is reached, its phase
// ends and the next begins. Arriving does not wait, and waiting does not arrive.
struct Mbarrier {
    uint64_t state;
};

__device__ inline void mbarrier_init(Mbarrier *barrier, int arrivals) {
    HOPPER_PTX("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(arrivals) : "memory");
}

__device__ inline void mbarrier_arrive(Mbarrier *barrier) {
    HOPPER_PTX("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

// Arrives later, once all the copies that this thread has started have landed.
__device__ inline void cp_async_mbarrier_arrive(Mbarrier *barrier) {
    HOPPER_PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(
        shared_address(barrier)) : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, parity 1 counts as ended.
__device__ inline void mbarrier_wait(Mbarrier *barrier, int parity) {
    HOPPER_PTX("{ .reg .pred ended;\n"
               "again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1;\n"
               "@!ended bra again; }" ::"r"(shared_address(barrier)),
               "r"(parity) : "memory");
}

// True in one lane of the warp. Unlike a test of the lane's number, it tells the compiler so.
__device__ inline bool elect_one_sync() {
    int elected = 0; // NOLINT(misc-const-correctness): the asm writes it
    HOPPER_PTX("{ .reg .pred chosen; elect.sync _|chosen, ~0; selp.b32 %0, 1, 0, chosen; }" : "=r"(
        elected));
    return elected != 0;
}

// Arrives, and also keeps the phase open until bulk copies have delivered this many bytes.
__device__ inline void mbarrier_arrive_expect_tx(Mbarrier *barrier, int bytes) {
    HOPPER_PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(bytes) : "memory");
}

// Has the copy engine move a multiple of 16 bytes to shared memory, and report them to the barrier.
__device__ inline void tma_load(void *to, const void *from, int bytes, Mbarrier *barrier) {
    HOPPER_PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%1], %2, [%3];" ::"r"(shared_address(to)),
               "l"(from), "r"(bytes), "r"(shared_address(barrier)) : "memory");
}

// The blocks of a cluster run at the same time, and can reach each other's shared memory. This
// reads once, and delivers to the same place, and the same barrier, in each of them.
template <int BLOCKS>
__device__ inline void tma_load_multicast(void *to, const void *from, int bytes,
                                          Mbarrier *barrier) {
    HOPPER_PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
               ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(to)),
               "l"(from), "r"(bytes), "r"(shared_address(barrier)),
               "h"(uint16_t((1 << BLOCKS) - 1)) : "memory");
}

// Arrives at the barrier that the cluster's block of this rank has in the same place.
__device__ inline void mbarrier_arrive_remote(Mbarrier *barrier, int rank) {
    HOPPER_PTX("{ .reg .b32 theirs;\n"
               "mapa.shared::cluster.u32 theirs, %0, %1;\n"
               "mbarrier.arrive.shared::cluster.b64 _, [theirs]; }" ::"r"(shared_address(barrier)),
               "r"(rank) : "memory");
}

// __syncthreads for a cluster. It also shows new barriers to the other blocks and the copy engine.
__device__ inline void cluster_sync() {
    HOPPER_PTX("fence.mbarrier_init.release.cluster;\n"
               "barrier.cluster.arrive;\n"
               "barrier.cluster.wait;" :: : "memory");
}

// The same place in the shared memory of the cluster's block of this rank.
__device__ inline double *map_shared_rank(double *own, int rank) {
    double *theirs = nullptr; // NOLINT(misc-const-correctness): the asm writes it
    HOPPER_PTX("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(own), "r"(rank));
    return theirs;
}

// Keeps a block's shared memory until the others have done with it. It waits for no store and
// orders no read, so a thread must already have used whatever it read from another block.
__device__ inline void cluster_sync_relaxed() {
    HOPPER_PTX("barrier.cluster.arrive.relaxed;\n"
               "barrier.cluster.wait;" :: : "memory");
}

// A kernel launched with `starts_early` may begin once every block of the one before has called the
// first of these. It must call the second before it touches what that one writes.
__device__ inline void launch_dependents() {
    HOPPER_PTX("griddepcontrol.launch_dependents;");
}
__device__ inline void grid_dependency_wait() {
    HOPPER_PTX("griddepcontrol.wait;" :: : "memory");
}

// Four consecutive warps together give registers back to their block, or take more from it.
template <int REGISTERS>
__device__ inline void setmaxnreg_dec() {
    HOPPER_PTX("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}
template <int REGISTERS>
__device__ inline void setmaxnreg_inc() {
    HOPPER_PTX("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

// A clock that all multiprocessors share, and that does not change with their frequency.
__device__ inline uint64_t global_nanoseconds() {
    uint64_t now = 0; // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
