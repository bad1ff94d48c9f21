// The split in one launch, for thin, deep, small and batched products. These use each float too few
// times to repay packing it first, as rung 11 does. So each block splits the floats that it reads.
//
// It is a persistent kernel with four warpgroups. One copies both operands' floats to shared
// memory. One splits the thin operand's into halves there. The two consumers each split their own
// rows of the wide operand into registers, where wgmma can read them, and multiply.
#include "device/prefetch.cuh"
#include "device/sm90/shared_support.cuh"
#include "shaped/fused_split/repair.cuh"

namespace fused {
namespace {

constexpr int CONSUMERS = 32 * CONSUMER_WARPS, SPLITTER_WARPS = 4, SPLITTERS = 32 * SPLITTER_WARPS;
constexpr int THREADS = CONSUMERS + SPLITTERS + LOADERS;
static_assert(SPLITTERS == LOADERS, "the splitters load for the repair");

// A block's shared memory.
template <int VARIANT, bool WIDE_K_CONTIGUOUS, bool THIN_K_CONTIGUOUS>
struct Block {
    static constexpr rungs_fused_block SHAPE = RUNGS_FUSED_BLOCKS[VARIANT];
    static constexpr int THIN = SHAPE.thin, HALF_STAGES = 2;
    static constexpr int WIDE_STAGES = SHAPE.wide_stages, THIN_STAGES = SHAPE.thin_stages;
    using Wide = FloatTile<WIDE, WIDE_K_CONTIGUOUS>;
    using Thin = FloatTile<THIN, THIN_K_CONTIGUOUS>;

    // Every thread starts with the 128 registers that __launch_bounds__ leaves it.
    static constexpr int CONSUMER_REGISTERS = THIN == 128 ? 192 : 176;
    static constexpr int LOADER_REGISTERS = THIN == 128 ? 48 : 64;
    static constexpr int SPLITTER_REGISTERS = 4 * 128 - 2 * CONSUMER_REGISTERS - LOADER_REGISTERS;

    // As wgmma reads them: a row's step is 8 chunks, swizzled.
    struct alignas(1024) HalfTile {
        uint4 high[THIN][8], low[THIN][8];
    };
    struct Stages {
        HalfTile halves[HALF_STAGES];
        Wide wide[WIDE_STAGES];
        Thin thin[THIN_STAGES];
    };
    // A block of a cluster has only one work item, and so is done with its stages by then.
    union {
        Stages stages;
        PartialSums<THIN> partials[CONSUMER_WARPS];
    };
    alignas(16) float staged[CONSUMER_WARPS][Subtile::FLOATS];
    // These go with the halves. The ranges come only with a work item's last step.
    alignas(8) float unscales[HALF_STAGES][THIN];
    RowRange ranges[HALF_STAGES][THIN];
    RejectedTiles rejected;

    Pipeline<WIDE_STAGES> wide_pipeline;
    Pipeline<THIN_STAGES> thin_pipeline;
    Pipeline<HALF_STAGES> half_pipeline;
    Pipeline<REPAIR_STAGES> repair_pipeline;
};

template <typename B>
__device__ void load(const Params &params, B &block) {
    PipelineState<B::WIDE_STAGES> wide_at;
    PipelineState<B::THIN_STAGES> thin_at;
    for (unsigned index = blockIdx.x; index < params.work_count; index += gridDim.x) {
        const Work work(params, index, B::THIN);
        FloatLoader<typename B::Thin> thin(
            work.part_for<typename B::Thin>(params.from.thin, work.thin), params.thin_is_read_once);
        FloatLoader<typename B::Wide> wide(
            work.part_for<typename B::Wide>(params.from.wide, work.wide), params.wide_is_read_once);
#pragma unroll 1
        for (int step = 0; step < work.steps; step++, wide_at.advance(), thin_at.advance()) {
            block.thin_pipeline.producer_acquire(thin_at);
            thin.load_next(block.stages.thin[thin_at.stage]);
            block.thin_pipeline.producer_commit(thin_at);
            block.wide_pipeline.producer_acquire(wide_at);
            wide.load_next(block.stages.wide[wide_at.stage]);
            block.wide_pipeline.producer_commit(wide_at);
        }
        if (work.slice > 0) continue;
        if (params.from.b_is_wide)
            prefetch_c<LOADERS>(params.p, work.product, work.thin, work.wide, B::THIN, WIDE);
        else
            prefetch_c<LOADERS>(params.p, work.product, work.wide, work.thin, WIDE, B::THIN);
    }
    cp_async_wait_all();
}

// Stores the halves of a warp's 8 rows in each group of 32. A lane's word c goes to chunk c.
template <typename HalfTile>
struct HalfWriter {
    SharedAddress chunks[2];

    // Given a `zero` that it cannot predict, the compiler does not keep a register for each store.
    __device__ HalfWriter(HalfTile &tile, int warp, int zero) {
        const int row = (int)threadIdx.x % 8, chunk = (int)threadIdx.x % 32 / 8;
        for (int i = 0; i < 2; i++)
            chunks[i] = opaque_shared_address(
                (float *)&tile.high[8 * warp + row][(4 * i + chunk) ^ row], zero);
    }

    __device__ void write(int group, const Halves &x) const {
        constexpr int GROUP_WORDS = 32 * BLOCK_K / 2, LOW_WORDS = offsetof(HalfTile, low) / 4;
#pragma unroll
        for (int c = 0; c < 8; c += 4) {
            stmatrix_x4(chunks[c / 4], group * GROUP_WORDS, &x.high[c]);
            stmatrix_x4(chunks[c / 4], group * GROUP_WORDS + LOW_WORDS, &x.low[c]);
        }
    }
};

// A warp takes 8 rows of each group of 32. Of a row's four lanes, lane g keeps group g's scales.
template <typename B>
__device__ void split_thin(const Params &params, B &block, int warp) {
    constexpr int GROUPS = B::THIN / 32;
    const int own_group = (int)threadIdx.x % 4,
              own_row = 32 * own_group + 8 * warp + (int)threadIdx.x % 32 / 4;
    PipelineState<B::THIN_STAGES> from;
    PipelineState<B::HALF_STAGES> to;
    for (unsigned index = blockIdx.x; index < params.work_count; index += gridDim.x) {
        const Work work(params, index, B::THIN);
        const RowReader<typename B::Thin, GROUPS, 32> reader(
            work.part_for<typename B::Thin>(params.from.thin, work.thin), 8 * warp);
        float tiny[GROUPS] = {}, largest_unscale = 0;
#pragma unroll 1
        for (int left = work.steps;; to.advance()) {
            block.thin_pipeline.consumer_wait(from);
            float floats[2][LANE_FLOATS]; // the next group is read while this one is split
            reader.read(block.stages.thin, from.stage, 0, floats[0]);
            block.half_pipeline.producer_acquire(to);
            const HalfWriter<typename B::HalfTile> writer(block.stages.halves[to.stage], warp,
                                                          left >> 31);
#pragma unroll
            for (int g = 0; g < GROUPS; g++) {
                if (g + 1 < GROUPS)
                    reader.read(block.stages.thin, from.stage, g + 1, floats[(g + 1) % 2]);
                else
                    block.thin_pipeline.consumer_release(from);
                const Halves x = split_row(floats[g % 2], tiny[g]);
                if (g == own_group) {
                    block.unscales[to.stage][own_row] = x.unscale;
                    largest_unscale = fmaxf(largest_unscale, x.unscale);
                }
                writer.write(g, x);
                scheduling_barrier(); // or the compiler mixes the groups, and runs out of registers
            }
            fence_proxy_async();
            from.advance();
            if (--left == 0) break;
            mbarrier_arrive(&block.half_pipeline.full[to.stage]);
        }
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            const RowRange range = {largest_unscale, row_total(tiny[g])};
            if (g == own_group) block.ranges[to.stage][own_row] = range;
        }
        mbarrier_arrive(&block.half_pipeline.full[to.stage]);
        to.advance();
    }
}

// Starts one of the three products. A wgmma takes 16 k: 2 words of each of a lane's two rows, and
// 2 chunks of the thin operand's.
template <int COUNT>
__device__ void start_product(float (&sums)[COUNT], const uint32_t *upper, const uint32_t *lower,
                              const void *thin, bool keep) {
#pragma unroll
    for (int i = 0; i < BLOCK_K / 8; i += 2) {
        const uint32_t a[4] = {upper[i], lower[i], upper[i + 1], lower[i + 1]};
        wgmma(sums, a, wgmma_descriptor(thin) + i, keep || i > 0);
    }
}

template <int COUNT>
__device__ void wait_for(float (&sums)[COUNT]) {
    wgmma_commit_group();
    wgmma_wait_group<0>();
    wgmma_fence_operand(sums);
}

// There are too few registers to keep the low products apart, as rung 11 does. So they come first,
// and are scaled down before the high one is added. The step's sums are then unscaled as they are
// promoted to the FP32 accumulators.
template <int COUNT, typename HalfTile>
__device__ void multiply_step(float (&acc)[COUNT], const Halves (&wide)[2], const HalfTile &thin,
                              const float *thin_unscales) {
    float sums[COUNT];
    wgmma_fence();
    start_product(sums, wide[0].low, wide[1].low, thin.high, false);
    start_product(sums, wide[0].high, wide[1].high, thin.low, true);
    wait_for(sums);
#pragma unroll
    for (float &sum : sums) sum *= 1 / split::LOW_SCALE;
    wgmma_fence_operand(sums);

    wgmma_fence();
    start_product(sums, wide[0].high, wide[1].high, thin.high, true);
    wait_for(sums);
#pragma unroll
    for (int i = 0; i < COUNT; i += 2) {
        const float2 of_thin = *(const float2 *)&thin_unscales[thin_of((int)threadIdx.x % 32, i)];
        const float of_wide = wide[i % 4 / 2].unscale;
        acc[i] = fmaf(sums[i] * of_thin.x, of_wide, acc[i]);
        acc[i + 1] = fmaf(sums[i + 1] * of_thin.y, of_wide, acc[i + 1]);
    }
}

template <typename B>
__device__ void consume(const Params &params, B &block, int warp) {
    PipelineState<B::WIDE_STAGES> wide_at;
    PipelineState<B::HALF_STAGES> thin_at;
    block.rejected.clear(warp);
    __syncwarp();
    for (unsigned index = blockIdx.x; index < params.work_count; index += gridDim.x) {
        const Work work(params, index, B::THIN);
        const RowReader<typename B::Wide, 2, 8> reader(
            work.part_for<typename B::Wide>(params.from.wide, work.wide), warp * WARP_WIDE);
        RowRange ranges[2] = {};
        float acc[B::THIN / 2] = {};
#pragma unroll 1
        for (int left = work.steps;; thin_at.advance()) {
            float floats[2][LANE_FLOATS];
            block.wide_pipeline.consumer_wait(wide_at);
            reader.read(block.stages.wide, wide_at.stage, 0, floats[0]);
            reader.read(block.stages.wide, wide_at.stage, 1, floats[1]);
            block.wide_pipeline.consumer_release(wide_at);
            wide_at.advance();
            Halves wide[2];
#pragma unroll
            for (int h = 0; h < 2; h++) {
                wide[h] = split_row(floats[h], ranges[h].tiny);
                ranges[h].unscale = fmaxf(ranges[h].unscale, wide[h].unscale);
            }

            block.half_pipeline.consumer_wait(thin_at);
            multiply_step(acc, wide, block.stages.halves[thin_at.stage],
                          block.unscales[thin_at.stage]);
            if (--left == 0) break;
            block.half_pipeline.consumer_release(thin_at);
        }
        const Rejected rejected = guard(acc, ranges, block.ranges[thin_at.stage],
                                        work.part(params.from.wide, work.wide + warp * WARP_WIDE),
                                        params.from.thin.side - work.thin);
        block.half_pipeline.consumer_release(thin_at);
        thin_at.advance();

        if (rejected.is_all()) block.rejected.add(warp, index);
        if (params.p.plan.cluster > 1) __syncthreads();
        if (params.p.plan.cluster > 1 ? !block.rejected.is_empty() : rejected.is_all()) continue;
        if (rejected.count > 0) repair_elements(params, work, warp, acc, rejected);
        finish(params, work, warp, acc, block.partials[warp], block.staged[warp]);
        __syncwarp();
    }
}

template <typename B>
__global__ __launch_bounds__(THREADS, 1) void fused_split(Params params) {
    REQUIRE_HOPPER();
    allow_early_reduction();
    B &block = *(B *)dynamic_shared();
    block.wide_pipeline.init(LOADERS, CONSUMERS);
    block.thin_pipeline.init(LOADERS, SPLITTERS);
    block.half_pipeline.init(SPLITTERS, CONSUMERS);
    block.repair_pipeline.init(LOADERS, CONSUMERS);
    __syncthreads();

    // The shuffle tells the compiler that a warp's lanes agree, so it uses its uniform registers.
    const int warp = __shfl_sync(~0u, (int)threadIdx.x / 32, 0);
    // The warps meet once all their tiles have been checked. In a cluster they meet again after a
    // repair, before its partial sums overwrite the stages.
    const bool has_cluster = params.p.plan.cluster > 1;
    if (warp < CONSUMER_WARPS) {
        setmaxnreg_inc<B::CONSUMER_REGISTERS>();
        consume(params, block, warp);
        if (!has_cluster) __syncthreads();
        if (!block.rejected.is_empty()) repair_rejected(params, block, warp);
        if (!has_cluster) return;
        cluster_sync();
        reduce_cluster(params, Work(params, blockIdx.x, B::THIN), block.partials, warp);
    } else {
        if (warp < CONSUMER_WARPS + SPLITTER_WARPS) {
            setmaxnreg_dec<B::SPLITTER_REGISTERS>();
            split_thin(params, block, warp - CONSUMER_WARPS);
            __syncthreads();
            // These warps load for the repair, since the loaders have no register to spare.
            if (!block.rejected.is_empty()) load_rejected(params, block);
        } else {
            setmaxnreg_dec<B::LOADER_REGISTERS>();
            load(params, block);
            __syncthreads();
        }
        if (!has_cluster) return;
        if (!block.rejected.is_empty()) __syncthreads();
        cluster_sync();
    }
    cluster_sync_relaxed();
}

template <typename B>
cudaError_t launch_blocks(const Params &params, const rungs_gpu &gpu, cudaStream_t stream) {
    static_assert(sizeof(B) <= HOPPER_SHARED_BYTES);
    const rungs_plan &plan = params.p.plan;
    const int items = (int)params.work_count, sms = gpu.multiprocessors;
    // An output takes about half as long as in FP32. No block may have more items than it can mark
    // as rejected.
    const int waves =
        max(waves_of_blocks((double)items / sms, WIDE * B::THIN / 2, params.p.k / plan.slices, gpu),
            (items - 1) / (sms * RejectedTiles::MOST_ITEMS) + 1);
    Launch how = {dim3(plan.cluster > 1 ? items : min(items, waves * sms)), THREADS, stream,
                  sizeof(B)};
    how.cluster = plan.cluster;
    return launch(fused_split<B>, how, params);
}

template <int VARIANT = 0>
cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
#ifdef __clang_analyzer__ // one shows the linter all of the code, minutes sooner
    constexpr bool HAS_NEXT = false;
#else
    constexpr bool HAS_NEXT = VARIANT + 1 < RUNGS_FUSED_VARIANTS;
#endif
    if constexpr (HAS_NEXT)
        if (p->plan.variant > VARIANT) return run<VARIANT + 1>(p, gpu, stream);

    const Params params = make_params(*p, *gpu, RUNGS_FUSED_BLOCKS[VARIANT].thin);
    const bool thin_k_contiguous = params.from.thin.k_contiguous;
    const auto by_layout = params.from.wide.k_contiguous
                               ? (thin_k_contiguous ? launch_blocks<Block<VARIANT, true, true>>
                                                    : launch_blocks<Block<VARIANT, true, false>>)
                               : (thin_k_contiguous ? launch_blocks<Block<VARIANT, false, true>>
                                                    : launch_blocks<Block<VARIANT, false, false>>);
    const cudaError_t error = by_layout(params, *gpu, stream);
    return error == cudaSuccess ? reduce_split_k<double>(*p, *gpu, stream) : error;
}

const char *missing(const rungs_gpu *gpu) {
    if (gpu->capability != 90) return "Hopper's wgmma (compute capability 9.0)";
    return missing_hopper_shared(gpu);
}

// It repairs on the FP64 tensor cores, so it is not chosen where those are slow.
rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, bool may_use_workspace) {
    const rungs_estimate best = rungs_estimate_fused_split(p, gpu, may_use_workspace);
    return {gpu->fast_fp64 ? best.us : INFINITY, best.plan};
}

} // namespace
} // namespace fused

RUNGS_KERNEL(fused_split) = {
    .name = "fused-split",
    .idea = "for thin, deep and batched products: the split in one launch, with no packed copy",
    .math = "split-fp16",
    .takes_batches = true,
    .missing = fused::missing,
    .estimate = fused::estimate,
    .workspace_bytes = split_k_workspace_bytes<double>,
    .launch = fused::run<>,
};
