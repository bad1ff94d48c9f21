// Rung 7: larger thread tiles, and a main loop in which nothing waits. It runs on any GPU.
//
// An SM issues one instruction a cycle to each group of 32 FP32 cores, so every instruction that is
// not an FMA costs one. Here a thread has 16 x 8 accumulators, and 128 FMAs need only 6 reads. That
// leaves registers for few warps, too few to hide each other's latency. So each hides its own, by
// software pipelining: it loads the next tiles, and the next fragments, while it multiplies these.
//
// The tiles pass through registers. That can transpose them with a quarter of cp.async's loads, and
// works on Turing too. What remains: the warps that multiply also copy, and meet at a barrier.
#include "cost/tiling.cuh"
#include "device/register_stage.cuh"
#include "device/warp_tile.cuh"

namespace {

using Warp = WarpTile<16, 8>;
constexpr int WARPS_DOWN = 2, WARPS_ACROSS = 4, THREADS = 32 * WARPS_DOWN * WARPS_ACROSS;
constexpr int BLOCK_M = WARPS_DOWN * Warp::WARP_M, BLOCK_N = WARPS_ACROSS * Warp::WARP_N;
constexpr int BLOCK_K = 16;

// Double buffering: the warps read one stage while they fill the other.
struct Shared {
    PaddedTile<BLOCK_M, BLOCK_K> a[2];
    PaddedTile<BLOCK_N, BLOCK_K> b[2];
    Warp::Staging staging[THREADS / 32];
};
static_assert(sizeof(Shared) <= 64 << 10, "the most that a block can have on Turing");

// The layout is known at compile time, so that the main loop has no branch.
template <typename Layout>
__global__ __launch_bounds__(THREADS, 1) void software_pipelined(rungs_problem p) {
    Shared &shared = *(Shared *)dynamic_shared();
    const Tile tile = swizzled_tile<BLOCK_M, BLOCK_N>(p, (int)blockIdx.x);
    const int warp_index = (int)threadIdx.x / 32;
    Warp warp = {warp_index / WARPS_ACROSS * Warp::WARP_M,
                 warp_index % WARPS_ACROSS * Warp::WARP_N};
    RegisterStage<BLOCK_M, BLOCK_K, Layout::A_K_CONTIGUOUS, THREADS> a(
        address(operand_a(p), tile.row, 0), p.lda, p.m - tile.row, Layout::VECTORIZED);
    RegisterStage<BLOCK_N, BLOCK_K, Layout::B_K_CONTIGUOUS, THREADS> b(
        address(operand_b(p), tile.col, 0), p.ldb, p.n - tile.col, Layout::VECTORIZED);

    int stage = 1;
    const auto store_and_swap = [&] {
        stage ^= 1;
        a.store(shared.a[stage]);
        b.store(shared.b[stage]);
        __syncthreads();
    };
    const auto fetch = [&](int q) {
        return warp.fetch(shared.a[stage].row(q), shared.b[stage].row(q));
    };

    const int first_k = k_of_first_tile<BLOCK_K>(p.k);
    a.load_first(first_k);
    b.load_first(first_k);
    store_and_swap();
    Warp::Fragments now = fetch(0);
#pragma unroll 1
    for (int64_t k_left = p.k - first_k; k_left >= 0; k_left -= BLOCK_K) {
        a.load_next(k_left > 0);
        b.load_next(k_left > 0);
#pragma unroll
        for (int q = 1; q <= BLOCK_K; q++) {
            if (q == BLOCK_K) store_and_swap(); // with one outer product still in hand
            const Warp::Fragments next = fetch(q % BLOCK_K);
            warp.add_outer_product_in_order(now);
            now = next;
        }
    }
    warp.store(p, tile, shared.staging[warp_index]);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const Launch how = {dim3(count_tiles<BLOCK_M, BLOCK_N>(*p)), THREADS, stream, sizeof(Shared)};
    return with_layout(
        *p, [&](auto layout) { return launch(software_pipelined<decltype(layout)>, how, *p); });
}

constexpr rungs_tiling TILING = {BLOCK_M, BLOCK_N, BLOCK_K, 1, sizeof(Shared), 0.8};

} // namespace

RUNGS_MODEL(software_pipelined) = with_fused_epilogue({"software-pipelined", &rungs_tiled_formula,
                                                       &TILING, 1});

RUNGS_KERNEL(software_pipelined) = {
    .name = "software-pipelined",
    .idea = "16 x 8 accumulators a thread, and every load a step ahead of its use",
    .math = "fp32",
    .estimate = estimate_by<rungs_model_software_pipelined>,
    .launch = run,
};
