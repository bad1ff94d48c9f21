// A ring of stages in shared memory, which producer warps fill and consumer warps drain. Each stage
// has one mbarrier that says "full" and one that says "empty".
#pragma once
#include "device/sm80/tile_loader.cuh"
#include "device/tiles.cuh"

// A place in a ring. The parity of the lap tells this use of a stage's barriers from the last.
template <int STAGES>
struct Cursor {
    int stage = 0, lap = 0;

    __device__ void advance() {
        if (++stage == STAGES) {
            stage = 0;
            lap ^= 1;
        }
    }
};

template <int ROWS, int COLS, int DEPTH, int STAGES>
struct Ring {
    Slab<ROWS, DEPTH> a[STAGES];
    Slab<COLS, DEPTH> b[STAGES];
    Barrier full[STAGES], empty[STAGES];

    // The whole block calls this, and then __syncthreads.
    __device__ void init(int producers, int consumers) {
        if (threadIdx.x >= STAGES) return;
        barrier_init(&full[threadIdx.x], producers);
        barrier_init(&empty[threadIdx.x], consumers);
    }

    // Copies in all the slabs of one tile.
    template <int PRODUCERS>
    __device__ void fill(const rungs_problem &p, const Tile &tile, Cursor<STAGES> &at) {
        const unsigned thread = threadIdx.x % PRODUCERS;
        for (int64_t q0 = 0; q0 < p.k; q0 += DEPTH, at.advance()) {
            barrier_wait(&empty[at.stage], at.lap ^ 1); // emptied on the lap before
            copy_slab<PRODUCERS>(a[at.stage], operand_a(p), tile.row, q0, thread);
            copy_slab<PRODUCERS>(b[at.stage], operand_b(p), tile.col, q0, thread);
            barrier_arrive_after_copies(&full[at.stage]);
        }
    }

    // Calls multiply(a, b) on each pair of slabs of one tile.
    template <typename Multiply>
    __device__ void drain(const rungs_problem &p, Cursor<STAGES> &at, Multiply multiply) {
        for (int64_t q0 = 0; q0 < p.k; q0 += DEPTH, at.advance()) {
            barrier_wait(&full[at.stage], at.lap);
            multiply(a[at.stage], b[at.stage]);
            barrier_arrive(&empty[at.stage]);
        }
    }
};

// A thread should not end with copies in flight.
__device__ inline void finish_copies() {
    commit_copies();
    wait_for_copies<0>();
}
