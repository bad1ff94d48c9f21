// Choosing a persistent kernel's tile size. Large tiles spend more of their issue slots on
// arithmetic, and small ones leave fewer SMs idle.
#pragma once
#include "cost/cost.h"
#include "device/tile_scheduler.cuh"

struct Tiling {
    void (*kernel)(rungs_problem);
    int rows, cols;
    size_t shared_bytes;
    double speed; // as a share of the FP32 peak
};

// B is the type of a block's shared memory, and has the tile's size.
template <typename B>
constexpr Tiling tiling(void (*kernel)(rungs_problem), double speed) {
    static_assert(sizeof(B) <= 227 << 10, "the most that a block can have on Hopper");
    return {kernel, B::BLOCK_M, B::BLOCK_N, sizeof(B), speed};
}

template <int COUNT>
rungs_estimate quickest(const Tiling (&tilings)[COUNT], const rungs_problem &p,
                        const rungs_gpu &gpu) {
    rungs_estimate best = {};
    for (int i = 0; i < COUNT; i++) {
        rungs_estimate one =
            rungs_estimate_tiles(&p, &gpu, tilings[i].rows, tilings[i].cols, tilings[i].speed);
        one.plan.variant = i;
        if (i == 0 || one.us < best.us) best = one;
    }
    return best;
}

inline cudaError_t launch_persistent(const Tiling &with, int threads, const rungs_problem &p,
                                     const rungs_gpu &gpu, cudaStream_t stream) {
    const int blocks =
        min(ceil_div(p.m, with.rows) * ceil_div(p.n, with.cols), gpu.multiprocessors);
    return launch(with.kernel, {dim3(blocks), dim3(threads), stream, with.shared_bytes}, p);
}
