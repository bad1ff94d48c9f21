// Rung 6: copy and multiply at the same time, with cp.async.
//
// Shared memory holds a pipeline of several stages. cp.async fills the later stages while the block
// multiplies the oldest, so no thread waits for global memory, and one barrier a step is enough.
// Each warp works on a compact tile of its own (device/warp_tile.cuh). What remains: the warps
// that multiply also compute addresses and issue copies, and all of them stop at every barrier.
#include "device/sm80/shared_tile.cuh"
#include "device/warp_tile.cuh"

namespace {

using Warp = WarpTile<8, 8>;
constexpr int WARPS_DOWN = 4, WARPS_ACROSS = 2, THREADS = 32 * WARPS_DOWN * WARPS_ACROSS;
constexpr int BLOCK_M = WARPS_DOWN * Warp::WARP_M, BLOCK_N = WARPS_ACROSS * Warp::WARP_N;
constexpr int BLOCK_K = 16, STAGES = 4;

struct Shared {
    Stages<BLOCK_M, BLOCK_N, BLOCK_K, STAGES> stages;
    Warp::Staging staging[THREADS / 32];
};
static_assert(sizeof(Shared) <= 99 << 10,
              "the most that a block can have on every GPU from Ampere on");

// Where two blocks cannot fit anyway, one may have more registers.
[[maybe_unused]] constexpr int BLOCKS_PER_SM = TARGET_HAS_LITTLE_SHARED ? 1 : 2;

__global__ __launch_bounds__(THREADS, BLOCKS_PER_SM) void pipelined(rungs_problem p) {
    Shared &shared = *(Shared *)dynamic_shared();
    const Tile tile = swizzled_tile<BLOCK_M, BLOCK_N>(p, (int)blockIdx.x);
    const int warp_index = (int)threadIdx.x / 32;

    // Past the end of k the group is empty, but it keeps the count of groups in step.
    const auto start_copies = [&](int64_t step) {
        if (step * BLOCK_K < p.k)
            shared.stages.load_async<THREADS>(int(step % STAGES), p, tile, step * BLOCK_K,
                                              threadIdx.x);
        cp_async_commit_group();
    };

#pragma unroll 1
    for (int step = 0; step < STAGES - 1; step++) start_copies(step);

    Warp warp = {warp_index / WARPS_ACROSS * Warp::WARP_M,
                 warp_index % WARPS_ACROSS * Warp::WARP_N};
    for (int64_t step = 0; step * BLOCK_K < p.k; step++) {
        cp_async_wait_group<STAGES - 2>(); // this thread's share of the step has landed
        __syncthreads(); // so has everyone's, and everyone has left the previous step's stage
        start_copies(step + STAGES - 1); // which is therefore free to fill
        warp.multiply<BLOCK_K / 2>(shared.stages.a[step % STAGES], shared.stages.b[step % STAGES]);
    }
    warp.store<true>(p, tile, shared.staging[warp_index]); // with no bias or activation
}

const char *missing(const rungs_gpu *gpu) {
    if (gpu->capability < 80) return "cp.async (compute capability 8.0 or later)";
    return gpu->shared_bytes >= (int)sizeof(Shared) ? nullptr
                                                    : "74 KiB of shared memory for a block";
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    return launch(pipelined,
                  {dim3(count_tiles<BLOCK_M, BLOCK_N>(*p)), THREADS, stream, sizeof(Shared)}, *p);
}

} // namespace

RUNGS_KERNEL(pipelined) = {
    .name = "pipelined",
    .idea = "warp tiles, fed by cp.async several stages ahead",
    .math = "fp32",
    .missing = missing,
    .launch = run,
};
