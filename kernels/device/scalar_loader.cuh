// Fetching an operand a float at a time, which costs the same whatever its alignment and edges.
#pragma once
#include "device/ptx.cuh"

// One thread's share of slab after slab along k. A slab lies in memory as RUNS runs of LENGTH
// floats. The thread has the same place in COUNT of them, which are STEP runs apart.
template <int BLOCK_MN, int BLOCK_K, bool K_CONTIGUOUS, int THREADS>
struct Share {
    static constexpr int RUNS = K_CONTIGUOUS ? BLOCK_MN : BLOCK_K,
                         LENGTH = K_CONTIGUOUS ? BLOCK_K : BLOCK_MN;
    static constexpr int STEP = THREADS / LENGTH, COUNT = RUNS / STEP;
    static_assert(THREADS % LENGTH == 0 && RUNS % STEP == 0, "the threads must tile the slab");

    const int run = int(threadIdx.x / LENGTH), place = int(threadIdx.x % LENGTH);
    const float *from;
    int64_t ld;
    int side;

    __device__ Share(const float *data, int64_t spacing, int i0, int whole_side)
        : from(data +
               ((K_CONTIGUOUS ? i0 + run : run) * spacing + (K_CONTIGUOUS ? place : i0 + place))),
          ld(spacing), side(whole_side - i0) {}

    // Calls fetch(number, address, exists) for each float of the next slab, which has this much k.
    template <typename Fetch>
    __device__ void fetch_next(int k, Fetch fetch) {
        const int runs_left =
            place < (K_CONTIGUOUS ? k : side) ? (K_CONTIGUOUS ? side : k) - run : 0;
        const float *next = from;
#pragma unroll
        for (int e = 0; e < COUNT; e++, next = opaque(next + STEP * ld))
            fetch(e, next, e * STEP < runs_left);
        from += K_CONTIGUOUS ? BLOCK_K : BLOCK_K * ld;
    }
};
