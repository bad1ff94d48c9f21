// kernels/device/ptx.cuh, in plain C++.
#pragma once
#include <cassert>
#include <cuda_runtime.h>

constexpr bool TARGET_IS_HOPPER = true, TARGET_HAS_LITTLE_SHARED = false;

inline void *dynamic_shared() {
    return cpu::block_shared_memory();
}

inline const float *opaque(const float *pointer) {
    return pointer;
}

inline float load_with_l2_prefetch(const float *from) {
    return *from;
}

inline void prefetch_l2(const float *from) {
    (void)*(const volatile float *)from; // so that AddressSanitizer checks the address
}

// A copy may land at any time until it is waited for. So this one destroys the old value at once,
// and delivers the new one as late as it can: both ends of that window are tested in one run.
inline void start_copy(float *to, float value) {
    cpu::CopyQueue &copies = cpu::own_copies();
    copies.in_flight.push_back({to, value, copies.open_group});
    *to = NAN;
}

inline void land_copies(int before_group) {
    std::vector<cpu::Copy> &in_flight = cpu::own_copies().in_flight;
    auto copy = in_flight.begin();
    for (; copy != in_flight.end() && copy->group < before_group; ++copy) *copy->to = copy->value;
    in_flight.erase(in_flight.begin(), copy);
}

template <int COUNT>
void cp_async(float *to, const float *from) {
    assert(((uintptr_t)to | (uintptr_t)from) % (COUNT * sizeof(float)) == 0);
    for (int i = 0; i < COUNT; i++) start_copy(to + i, from[i]);
}

inline void cp_async_or_zero(float *to, const float *from, bool inside) {
    start_copy(to, inside ? *from : 0.0f);
}

inline uint64_t cache_policy(bool /*read_once*/) {
    return 0;
}

struct SharedAddress {
    float *address;
};
inline SharedAddress opaque_shared_address(float *shared, int zero) {
    assert(zero == 0 && (uintptr_t)shared % 16 == 0);
    return {shared};
}

inline void cp_async_with_policy(SharedAddress to, int offset, const float *from,
                                 uint64_t /*policy*/) {
    cp_async<4>(to.address + offset, from);
}

inline void cp_async_commit_group() {
    cpu::own_copies().open_group++;
}

template <int PENDING>
void cp_async_wait_group() {
    land_copies(cpu::own_copies().open_group - PENDING);
}

struct Mbarrier {
    unsigned parity;
    uint16_t expected, arrived;
    int bytes_due;
};

inline void mbarrier_init(Mbarrier *barrier, int arrivals) {
    *barrier = {0, (uint16_t)arrivals, 0};
}

inline void end_phase_if_complete(Mbarrier *barrier) {
    if (barrier->arrived < barrier->expected || barrier->bytes_due != 0) return;
    barrier->arrived = 0;
    barrier->parity ^= 1;
}

inline void mbarrier_arrive(Mbarrier *barrier) {
    assert(barrier->arrived < barrier->expected);
    barrier->arrived++;
    end_phase_if_complete(barrier);
}

inline void cp_async_mbarrier_arrive(Mbarrier *barrier) {
    land_copies(cpu::own_copies().open_group + 1);
    mbarrier_arrive(barrier);
}

inline void mbarrier_wait(Mbarrier *barrier, int parity) {
    cpu::wait_while(barrier->parity, parity);
}

inline bool elect_one_sync() {
    return threadIdx.x % 32 == 0;
}

inline void mbarrier_arrive_expect_tx(Mbarrier *barrier, int bytes) {
    barrier->bytes_due += bytes;
    mbarrier_arrive(barrier);
}

// It lands at once, and a wgmma reads as late as it can, so a stage that is refilled early shows.
inline void tma_load(void *to, const void *from, int bytes, Mbarrier *barrier) {
    assert(bytes > 0 && ((uintptr_t)to | (uintptr_t)from | bytes) % 16 == 0);
    memcpy(to, from, bytes);
    barrier->bytes_due -= bytes;
    end_phase_if_complete(barrier);
}

template <int BLOCKS>
void tma_load_multicast(void *to, const void *from, int bytes, Mbarrier *barrier) {
    for (int rank = 0; rank < BLOCKS; rank++)
        tma_load(cpu::in_block(to, rank), from, bytes, (Mbarrier *)cpu::in_block(barrier, rank));
}

inline void mbarrier_arrive_remote(Mbarrier *barrier, int rank) {
    mbarrier_arrive((Mbarrier *)cpu::in_block(barrier, rank));
}

using cpu::cluster_sync;

inline double *map_shared_rank(double *own, int rank) {
    return (double *)cpu::in_block(own, rank);
}

inline void cluster_sync_relaxed() {
    cluster_sync();
}

// Here a kernel always ends before the next one starts.
inline void launch_dependents() {
}
inline void grid_dependency_wait() {
}

template <int REGISTERS>
void setmaxnreg_dec() {
}
template <int REGISTERS>
void setmaxnreg_inc() {
}

inline uint64_t global_nanoseconds() {
    return cpu::nanoseconds();
}
