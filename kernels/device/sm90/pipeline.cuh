// A ring of stages in shared memory, which producer warps fill and consumer warps drain. Each stage
// has one mbarrier that says "full" and one that says "empty".
#pragma once
#include "device/sm80/tile_loader.cuh"
#include "device/sm90/ptx.cuh"
#include "device/tile_scheduler.cuh"

// A place in a ring. The parity of the lap tells this use of a stage's barriers from the last.
template <int STAGES>
struct PipelineState {
    int stage = 0, phase = 0;

    __device__ void advance() {
        if (++stage == STAGES) {
            stage = 0;
            phase ^= 1;
        }
    }
};

template <int BLOCK_M, int BLOCK_N, int BLOCK_K, int STAGES>
struct Ring {
    SharedTile<BLOCK_M, BLOCK_K> a[STAGES];
    SharedTile<BLOCK_N, BLOCK_K> b[STAGES];
    Mbarrier full[STAGES], empty[STAGES];

    // The whole block calls this, and then __syncthreads.
    __device__ void init(int producers, int consumers) {
        if (threadIdx.x >= STAGES) return;
        mbarrier_init(&full[threadIdx.x], producers);
        mbarrier_init(&empty[threadIdx.x], consumers);
    }

    // Copies in all the slabs of one tile.
    template <int PRODUCERS>
    __device__ void fill(const rungs_problem &p, const Tile &tile, PipelineState<STAGES> &at) {
        const unsigned thread = threadIdx.x % PRODUCERS;
        for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K, at.advance()) {
            mbarrier_wait(&empty[at.stage], at.phase ^ 1); // emptied on the lap before
            load_tile<PRODUCERS>(a[at.stage], operand_a(p), tile.row, k0, thread);
            load_tile<PRODUCERS>(b[at.stage], operand_b(p), tile.col, k0, thread);
            cp_async_mbarrier_arrive(&full[at.stage]);
        }
    }

    // Calls multiply(a, b) on each pair of slabs of one tile.
    template <typename Multiply>
    __device__ void drain(const rungs_problem &p, PipelineState<STAGES> &at, Multiply multiply) {
        for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K, at.advance()) {
            mbarrier_wait(&full[at.stage], at.phase);
            multiply(a[at.stage], b[at.stage]);
            mbarrier_arrive(&empty[at.stage]);
        }
    }
};

// A thread should not end with copies in flight.
__device__ inline void cp_async_wait_all() {
    cp_async_commit_group();
    cp_async_wait_group<0>();
}
