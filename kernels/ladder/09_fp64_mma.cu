// Rung 9: multiply on the FP64 tensor cores.
//
// This is rung 8 with another inner loop. On an H100 the FP64 tensor cores have the same peak as
// the FP32 cores, and it is far easier to reach, because one MMA instruction does 1,024 FMAs. The
// floats are widened to doubles in registers. The product of two floats is exact in a double, and
// no sum of them can overflow or underflow one, so the only rounding that shows is the last one.
// What remains: the FP16 tensor cores, which are sixteen times as fast, stand idle.
#include "cost/tiling.cuh"
#include "device/prefetch.cuh"
#include "device/sm90/fp64_support.cuh"
#include "device/sm90/fp64_tile.cuh"
#include "device/sm90/pipeline.cuh"

namespace {

constexpr int CONSUMER_WARPS = 8, CONSUMERS = 32 * CONSUMER_WARPS, PRODUCERS = 128;
constexpr int THREADS = CONSUMERS + PRODUCERS, CONSUMER_REGISTERS = 216, PRODUCER_REGISTERS = 72;
constexpr int BLOCK_K = 32, STAGES = 4;

// A block's shared memory.
template <int BLOCK_M_, int BLOCK_N_>
struct Block {
    static constexpr int BLOCK_M = BLOCK_M_, BLOCK_N = BLOCK_N_, WARPS_ACROSS = BLOCK_N / 32;
    using Warp = Fp64Tile<BLOCK_M / (CONSUMER_WARPS / WARPS_ACROSS)>;

    Stages<BLOCK_M, BLOCK_N, BLOCK_K, STAGES> stages;
    Pipeline<STAGES> pipeline;
    typename Warp::Staging staging[CONSUMER_WARPS];
};

template <typename B>
__device__ void produce(const rungs_problem &p, B &block, int tiles) {
    const unsigned thread = threadIdx.x % PRODUCERS;
    PipelineState<STAGES> at;
    for (int t = (int)blockIdx.x; t < tiles; t += (int)gridDim.x) {
        const Tile tile = swizzled_tile<B::BLOCK_M, B::BLOCK_N>(p, t);
        for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K, at.advance()) {
            block.pipeline.producer_acquire(at);
            block.stages.template load_async<PRODUCERS>(at.stage, p, tile, k0, thread);
            block.pipeline.producer_commit(at);
        }
        prefetch_c<PRODUCERS>(p, 0, tile.row, tile.col, B::BLOCK_M, B::BLOCK_N);
    }
    cp_async_wait_all();
}

// An MMA multiplies a 16 x 8 fragment of A by an 8 x 8 fragment of B, both spread over the warp's
// lanes. The warp's tile is DOWN x ACROSS of them, so each fragment is loaded once and used often.
template <typename Warp, typename TileA, typename TileB>
__device__ void multiply(Warp &warp, const TileA &a_tile, const TileB &b_tile) {
#pragma unroll
    for (int q = 0; q < BLOCK_K; q += 8) {
        const auto b = warp.load_b(b_tile, q);
#pragma unroll
        for (int i = 0; i < Warp::DOWN; i++) {
            const auto a = warp.load_a(a_tile, q, i);
#pragma unroll
            for (int j = 0; j < Warp::ACROSS; j++) mma_m16n8k8_f64(warp.acc[i][j], a.at, b.at[j]);
        }
    }
}

template <typename B>
__device__ void consume(const rungs_problem &problem, B &block, int tiles) {
    using Warp = typename B::Warp;
    const int warp_index = (int)threadIdx.x / 32;
    PipelineState<STAGES> at;
    for (int t = (int)blockIdx.x; t < tiles; t += (int)gridDim.x) {
        Warp warp = {warp_index / B::WARPS_ACROSS * Warp::WARP_M,
                     warp_index % B::WARPS_ACROSS * Warp::WARP_N};
        const rungs_problem p = problem; // with this copy, ptxas 13.0 schedules the loop better
        const Tile tile = swizzled_tile<B::BLOCK_M, B::BLOCK_N>(p, t);
        for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K, at.advance()) {
            block.pipeline.consumer_wait(at);
            multiply(warp, block.stages.a[at.stage], block.stages.b[at.stage]);
            block.pipeline.consumer_release(at);
        }
        warp.store(p, tile, block.staging[warp_index]);
    }
}

template <typename B, bool IS_PLAIN>
__global__ __launch_bounds__(THREADS, 1) void fp64_mma(rungs_problem p) {
    REQUIRE_HOPPER();
    specialize<IS_PLAIN>(p);
    B &block = *(B *)dynamic_shared();
    const int tiles = count_tiles<B::BLOCK_M, B::BLOCK_N>(p);
    block.pipeline.init(PRODUCERS, CONSUMERS);
    __syncthreads();

    if (threadIdx.x >= CONSUMERS) {
        setmaxnreg_dec<PRODUCER_REGISTERS>();
        produce(p, block, tiles);
    } else {
        setmaxnreg_inc<CONSUMER_REGISTERS>();
        consume(p, block, tiles);
    }
}

template <typename B>
constexpr Tiling tiling_with(double speed) {
    return tiling<B>(fp64_mma<B, true>, speed, fp64_mma<B, false>);
}

// Calibration starts from these speeds, which are an H100's on whole waves with a long k.
const Tiling tilings[] = {
    tiling_with<Block<128, 128>>(0.93),
    tiling_with<Block<128, 64>>(0.865),
    tiling_with<Block<64, 64>>(0.818),
};

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    return launch_persistent(tilings[p->plan.variant], THREADS, *p, *gpu, stream);
}

} // namespace

RUNGS_MODEL(fp64_mma) = with_fused_epilogue(tiled_model("fp64-mma", tilings));

RUNGS_KERNEL(fp64_mma) = {
    .name = "fp64-mma",
    .idea = "widen in registers, and accumulate on the FP64 tensor cores",
    .math = "fp64-sum",
    .missing = missing_fp64_mma,
    .estimate = estimate_by<rungs_model_fp64_mma>,
    .launch = run,
};
