// Rung 9's block, for kernels that hand it a list of tiles: stream-k, and the split's repair.
// ladder/09_fp64_mma.cu explains the loops.
#pragma once
#include "device/prefetch.cuh"
#include "device/sm90/fp64_tile.cuh"
#include "device/sm90/pipeline.cuh"

template <int BLOCK_M_, int BLOCK_N_>
struct Fp64Block {
    using Accumulator = double;
    static constexpr bool NEEDS_HOPPER = true;
    static constexpr int BLOCK_M = BLOCK_M_, BLOCK_N = BLOCK_N_, BLOCK_K = 32, STAGES = 4;
    static constexpr int CONSUMER_WARPS = 8, CONSUMERS = 32 * CONSUMER_WARPS, PRODUCERS = 128;
    static constexpr int THREADS = CONSUMERS + PRODUCERS, BLOCKS_PER_SM = 1;
    static constexpr int CONSUMER_REGISTERS = 216, PRODUCER_REGISTERS = 72;
    static constexpr int WARPS_ACROSS = BLOCK_N / 32, WARPS_DOWN = CONSUMER_WARPS / WARPS_ACROSS;
    using Strip = Fp64Tile<16>; // 16 rows of a warp's partial sums

    Stages<BLOCK_M, BLOCK_N, BLOCK_K, STAGES> stages;
    Pipeline<STAGES> pipeline;
    Fp64Staging staging[CONSUMER_WARPS];

    // Computes this block's share of work_at(0) to work_at(count - 1). The whole block calls it,
    // once, from a kernel with __launch_bounds__(THREADS, 1).
    template <typename WorkAt>
    __device__ void compute(int count, WorkAt work_at) {
        pipeline.init(PRODUCERS, CONSUMERS);
        __syncthreads();

        PipelineState<STAGES> at;
        if (threadIdx.x >= CONSUMERS) {
            setmaxnreg_dec<PRODUCER_REGISTERS>();
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) produce(work_at(t), at);
            cp_async_wait_all();
        } else {
            setmaxnreg_inc<CONSUMER_REGISTERS>();
            for (int t = (int)blockIdx.x; t < count; t += (int)gridDim.x) consume(work_at(t), at);
        }
    }

    // A tile may have fewer rows than the block. It then uses part of each stage.
    template <int ROWS>
    __device__ SharedTile<ROWS, BLOCK_K> &tile_of_a(int stage) {
        static_assert(ROWS <= BLOCK_M);
        return *(SharedTile<ROWS, BLOCK_K> *)&stages.a[stage];
    }

    template <int ROWS = BLOCK_M>
    __device__ void produce(const WorkTile &work, PipelineState<STAGES> &at) {
        const unsigned thread = threadIdx.x % PRODUCERS;
        for (int64_t k0 = 0; k0 < work.p.k; k0 += BLOCK_K, at.advance()) {
            pipeline.producer_acquire(at);
            tile_of_a<ROWS>(at.stage).template load_async_unrolled<PRODUCERS>(
                operand_a(work.p), work.tile.row, k0, thread);
            stages.b[at.stage].template load_async_unrolled<PRODUCERS>(operand_b(work.p),
                                                                       work.tile.col, k0, thread);
            pipeline.producer_commit(at);
        }
        if (work.partial == nullptr)
            prefetch_c<PRODUCERS>(work.p, 0, work.tile.row, work.tile.col, ROWS, BLOCK_N);
    }

    template <int ROWS = BLOCK_M>
    __device__ void consume(const WorkTile &work, PipelineState<STAGES> &at) {
        using Warp = Fp64Tile<ROWS / WARPS_DOWN>;
        const int index = (int)threadIdx.x / 32;
        Warp warp = {index / WARPS_ACROSS * Warp::WARP_M, index % WARPS_ACROSS * Warp::WARP_N};
        for (int64_t k0 = 0; k0 < work.p.k; k0 += BLOCK_K, at.advance()) {
            pipeline.consumer_wait(at);
#pragma unroll
            for (int q = 0; q < BLOCK_K; q += 8) {
                const auto b = warp.load_b(stages.b[at.stage], q);
#pragma unroll
                for (int i = 0; i < Warp::DOWN; i++) {
                    const auto a = warp.load_a(tile_of_a<ROWS>(at.stage), q, i);
#pragma unroll
                    for (int j = 0; j < Warp::ACROSS; j++)
                        mma_m16n8k8_f64(warp.acc[i][j], a.at, b.at[j]);
                }
            }
            pipeline.consumer_release(at);
        }
        if (work.partial == nullptr)
            warp.store(work.p, work.tile, staging[index]);
        else if (work.p.k > 0)
            warp.store_partial((double *)work.partial, BLOCK_N);
    }
};
