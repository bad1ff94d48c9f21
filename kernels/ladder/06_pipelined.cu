// Rung 6: copy and multiply at the same time.
//
// Shared memory holds a ring of stages. Asynchronous copies fill the stages ahead while the block
// multiplies the oldest, so nobody waits for global memory, and one barrier a step is enough. Each
// warp works on a compact tile of its own (device/warp_tile.cuh). What remains: the warps that
// multiply also compute addresses and issue copies, and all of them stop at every barrier.
#include "cost/cost.h"
#include "device/sm80/warp_tile.cuh"

namespace {

using Warp = WarpTile<8, 8>;
constexpr int WARPS_DOWN = 4, WARPS_ACROSS = 2, THREADS = 32 * WARPS_DOWN * WARPS_ACROSS;
constexpr int ROWS = WARPS_DOWN * Warp::ROWS, COLS = WARPS_ACROSS * Warp::COLS;
constexpr int DEPTH = 16, STAGES = 4;

struct Shared {
    Slab<ROWS, DEPTH> a[STAGES];
    Slab<COLS, DEPTH> b[STAGES];
    Warp::Staging staging[THREADS / 32];
};
static_assert(sizeof(Shared) <= 99 << 10,
              "the most that a block can have on every GPU from Ampere on");

// Where two blocks cannot fit anyway, one may have more registers.
[[maybe_unused]] constexpr int RESIDENT = TARGET_HAS_LITTLE_SHARED ? 1 : 2;

__global__ __launch_bounds__(THREADS, RESIDENT) void pipelined(rungs_problem p) {
    Shared &shared = *(Shared *)dynamic_shared();
    const Tile tile = nth_tile<ROWS, COLS>(p, (int)blockIdx.x);
    const int warp_index = (int)threadIdx.x / 32;

    // Past the end of k the group is empty, but it keeps the count of groups in step.
    const auto start_copies = [&](int64_t step) {
        if (step * DEPTH < p.k) {
            copy_slab<THREADS>(shared.a[step % STAGES], operand_a(p), tile.row, step * DEPTH,
                               threadIdx.x);
            copy_slab<THREADS>(shared.b[step % STAGES], operand_b(p), tile.col, step * DEPTH,
                               threadIdx.x);
        }
        commit_copies();
    };

#pragma unroll 1
    for (int step = 0; step < STAGES - 1; step++) start_copies(step);

    Warp warp = {warp_index / WARPS_ACROSS * Warp::ROWS, warp_index % WARPS_ACROSS * Warp::COLS};
    for (int64_t step = 0; step * DEPTH < p.k; step++) {
        wait_for_copies<STAGES - 2>(); // this thread's share of the step has landed
        __syncthreads(); // so has everyone's, and everyone has left the previous step's stage
        start_copies(step + STAGES - 1); // which is therefore free to fill
        warp.multiply<DEPTH / 2>(shared.a[step % STAGES], shared.b[step % STAGES]);
    }
    warp.store(p, tile, shared.staging[warp_index]);
}

const char *missing(const rungs_gpu *gpu) {
    return gpu->capability >= 80 ? nullptr
                                 : "asynchronous copies (compute capability 8.0 or later)";
}

rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, bool /*may_use_workspace*/) {
    return rungs_estimate_tiles(p, gpu, ROWS, COLS, 0.7);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    return launch(pipelined, {dim3(count_tiles<ROWS, COLS>(*p)), THREADS, stream, sizeof(Shared)},
                  *p);
}

} // namespace

RUNGS_KERNEL(pipelined) = {
    .name = "pipelined",
    .idea = "warp tiles, fed by asynchronous copies several stages ahead",
    .math = "fp32",
    .missing = missing,
    .estimate = estimate,
    .launch = run,
};
