// Rung 8: multiply on the FP64 tensor cores.
//
// On an H100 they have the same peak as the FP32 cores, and it is far easier to reach: one
// instruction does 1,024 multiply-adds, so few turns go on anything else. The floats are widened in
// registers (device/fp64_tile.cuh). The product of two floats is exact in a double, and no sum of
// them can overflow or underflow one, so the only rounding that shows is the last, back to a float.
// What remains: the FP16 tensor cores, which are twelve times as fast, stand idle.
#include "cost/tiling.cuh"
#include "device/sm90/fp64_block.cuh"
#include "device/sm90/fp64_support.cuh"

namespace {

template <typename B>
__global__ __launch_bounds__(B::THREADS, 1) void fp64_mma(rungs_problem p) {
    if (!TARGET_IS_HOPPER) return; // never launched there, and the rest could spill
    B &block = *(B *)dynamic_shared();
    block.compute(count_tiles<B::BLOCK_M, B::BLOCK_N>(p),
                  [&](int t) { return WorkTile{p, swizzled_tile<B::BLOCK_M, B::BLOCK_N>(p, t)}; });
}

using Large = Fp64Block<128, 128>;
using Medium = Fp64Block<128, 64>;
using Small = Fp64Block<64, 64>;

// The speeds were measured on an H100, on whole waves with a long k.
const Tiling tilings[] = {
    tiling<Large>(fp64_mma<Large>, RUNGS_FP64_SPEED),
    tiling<Medium>(fp64_mma<Medium>, 0.93 * RUNGS_FP64_SPEED),
    tiling<Small>(fp64_mma<Small>, 0.88 * RUNGS_FP64_SPEED),
};

rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, bool /*may_use_workspace*/) {
    return quickest(tilings, *p, *gpu);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    return launch_persistent(tilings[p->plan.variant], Large::THREADS, *p, *gpu, stream);
}

} // namespace

RUNGS_KERNEL(fp64_mma) = {
    .name = "fp64-mma",
    .idea = "widen in registers, and sum on the FP64 tensor cores",
    .math = "fp64-sum",
    .missing = missing_fp64_mma,
    .estimate = estimate,
    .launch = run,
};
