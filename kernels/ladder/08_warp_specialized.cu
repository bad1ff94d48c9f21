// Rung 8: some warps copy, and the others only multiply.
//
// Four producer warps fill the pipeline's stages. With setmaxnreg they hand their spare registers
// to eight consumer warps, whose loop holds nothing but reads of shared memory and FMAs. No barrier
// stops the whole block: each stage has one mbarrier that says "full" and one that says "empty".
// The kernel is persistent: a block stays on its SM and computes many tiles, so the producers fetch
// the next tile while the consumers store the last. It gets fewer where they take so long that this
// saves little, and the GPU can then balance the SMs' work (device/tile_scheduler.cuh).
#include "cost/tiling.cuh"
#include "device/sm80/shared_tile.cuh"
#include "device/sm90/pipeline.cuh"
#include "device/sm90/shared_support.cuh"
#include "device/warp_tile.cuh"

namespace {

constexpr int CONSUMER_WARPS = 8, CONSUMERS = 32 * CONSUMER_WARPS, PRODUCERS = 128;
constexpr int THREADS = CONSUMERS + PRODUCERS;
constexpr int BLOCK_K = 32, STAGES = 4;

// Every thread starts with the 168 registers that __launch_bounds__ leaves it.
constexpr int CONSUMER_REGISTERS = 216, PRODUCER_REGISTERS = 72;
static_assert(CONSUMERS * CONSUMER_REGISTERS + PRODUCERS * PRODUCER_REGISTERS == THREADS * 168);

// A block's shared memory, and the sizes that follow from a thread's share of the tile.
template <int THREAD_M, int THREAD_N, int WARPS_ACROSS_, int UNROLL_>
struct Block {
    using Warp = WarpTile<THREAD_M, THREAD_N>;
    static constexpr int WARPS_ACROSS = WARPS_ACROSS_, UNROLL = UNROLL_;
    static constexpr int BLOCK_M = CONSUMER_WARPS / WARPS_ACROSS * Warp::WARP_M,
                         BLOCK_N = WARPS_ACROSS * Warp::WARP_N;

    Stages<BLOCK_M, BLOCK_N, BLOCK_K, STAGES> stages;
    Pipeline<STAGES> pipeline;
    typename Warp::Staging staging[CONSUMER_WARPS];
};

template <typename B>
__device__ void produce(const rungs_problem &p, B &block) {
    const unsigned thread = threadIdx.x % PRODUCERS;
    PipelineState<STAGES> at;
    for (int t = (int)blockIdx.x; t < count_tiles<B::BLOCK_M, B::BLOCK_N>(p); t += (int)gridDim.x) {
        const Tile tile = swizzled_tile<B::BLOCK_M, B::BLOCK_N>(p, t);
        for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K, at.advance()) {
            block.pipeline.producer_acquire(at); // waits at the stage's "empty" mbarrier
            block.stages.template load_async<PRODUCERS>(at.stage, p, tile, k0, thread);
            block.pipeline.producer_commit(at); // arrives at "full" when the copies land
        }
    }
    cp_async_wait_all();
}

template <typename B>
__device__ void consume(const rungs_problem &p, B &block) {
    using Warp = typename B::Warp;
    const int warp_index = (int)threadIdx.x / 32;
    PipelineState<STAGES> at;
    for (int t = (int)blockIdx.x; t < count_tiles<B::BLOCK_M, B::BLOCK_N>(p); t += (int)gridDim.x) {
        Warp warp = {warp_index / B::WARPS_ACROSS * Warp::WARP_M,
                     warp_index % B::WARPS_ACROSS * Warp::WARP_N};
        for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K, at.advance()) {
            block.pipeline.consumer_wait(at); // waits at "full"
            warp.template multiply<B::UNROLL>(block.stages.a[at.stage], block.stages.b[at.stage]);
            block.pipeline.consumer_release(at); // arrives at "empty"
        }
        warp.store(p, swizzled_tile<B::BLOCK_M, B::BLOCK_N>(p, t), block.staging[warp_index]);
    }
}

template <typename B, bool IS_PLAIN>
__global__ __launch_bounds__(THREADS, 1) void warp_specialized(rungs_problem p) {
    REQUIRE_HOPPER();
    specialize<IS_PLAIN>(p);
    B &block = *(B *)dynamic_shared();
    block.pipeline.init(PRODUCERS, CONSUMERS);
    __syncthreads();

    if (threadIdx.x >= CONSUMERS) {
        setmaxnreg_dec<PRODUCER_REGISTERS>();
        produce(p, block);
    } else {
        setmaxnreg_inc<CONSUMER_REGISTERS>();
        consume(p, block);
    }
}

template <typename B>
constexpr Tiling tiling_with(double speed) {
    return tiling<B>(warp_specialized<B, true>, speed, warp_specialized<B, false>);
}

// Calibration starts from these speeds, which are an H100's on whole waves with a long k.
const Tiling tilings[] = {
    tiling_with<Block<16, 8, 4, 3>>(0.80), // 128 x 256
    tiling_with<Block<12, 8, 2, 3>>(0.79), // 192 x 128
    tiling_with<Block<8, 8, 2, 5>>(0.776), // 128 x 128
    tiling_with<Block<4, 8, 2, 15>>(0.71), // 64 x 128
    tiling_with<Block<4, 4, 2, 15>>(0.57), // 64 x 64
};

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    return launch_persistent(tilings[p->plan.variant], THREADS, *p, *gpu, stream);
}

const char *missing(const rungs_gpu *gpu) {
    if (gpu->capability != 90) return "Hopper's setmaxnreg (compute capability 9.0)";
    return missing_hopper_shared(gpu);
}

} // namespace

RUNGS_MODEL(warp_specialized) = with_fused_epilogue(tiled_model("warp-specialized", tilings));

RUNGS_KERNEL(warp_specialized) = {
    .name = "warp-specialized",
    .idea = "producer warps copy, so that consumer warps only multiply",
    .math = "fp32",
    .missing = missing,
    .estimate = estimate_by<rungs_model_warp_specialized>,
    .launch = run,
};
