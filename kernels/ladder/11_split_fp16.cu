// Rung 11: rung 10's three FP16 products, with Hopper's TMA and wgmma.
//
// The packing, the guard and the repair are as there. A wgmma reads its operands straight from
// shared memory, and runs while its warps go on. The producer is one thread, which loads with TMA.
// Two consumer warpgroups multiply 64 rows each, while three epilogue warps store the previous
// tile.
//
// With too few tiles to fill the GPU, or a very long k, the plan cuts k into slices. The consumers
// then write their sums to the workspace, and split/reduce.cu adds them and stores C.
#include "device/sm90/mma.cuh"
#include "device/sm90/pipeline.cuh"
#include "device/sm90/shared_support.cuh"
#include "split/early_rejection.cuh"
#include "split/epilogue.cuh"
#include "split/estimate.h"
#include "split/work_queue.cuh"

namespace split {
namespace {

constexpr int STAGES = 5, PROMOTION_STEPS = 2;
constexpr int CONSUMER_WARPS = 8, EPILOGUE_WARPS = 3; // then comes the producer's warp
constexpr int PRODUCER_WARP = CONSUMER_WARPS + EPILOGUE_WARPS, THREADS = 32 * (PRODUCER_WARP + 1);

// Every thread starts with the 168 registers that __launch_bounds__ leaves it.
constexpr int CONSUMER_REGISTERS = 216, OTHER_REGISTERS = 72;
static_assert(2 * CONSUMER_REGISTERS + OTHER_REGISTERS == 3 * 168);

struct Block {
    SwizzleAtom a[STAGES][TILE / ATOM_ROWS], b[STAGES][TILE / ATOM_ROWS];
    Epilogue epilogue;
    Pipeline<STAGES> pipeline;
    WorkQueue queue;
    Mbarrier staged, checked, stored; // a tile's three steps through the epilogue
};
static_assert(sizeof(Block) <= HOPPER_SHARED_BYTES);

struct Params {
    rungs_problem p;
    Workspace w;
    Schedule schedule;
};

// The blocks of a cluster take turns to multicast B to both. Past an edge of C, a stage keeps
// whatever it held, which affects only outputs that are never stored.
__device__ void produce(const Params &params, Block &block) {
    const Schedule &schedule = params.schedule;
    const Workspace &w = params.w;
    PipelineState<STAGES> at;
    WaveThrottle throttle = {w.counts};
    WorkQueue::State in_queue;
    EarlyRejection early;
    const bool claims = Schedule::rank() == 0;
    int claimed = claims ? claim_work(schedule, w.counts, true) : 0;
    for (;;) {
        if (claims) claimed = early.skip_rejected(params.p, w, schedule, claimed);
        const int work = block.queue.push_and_pop(in_queue, claimed);
        if (work >= schedule.work_count) return;
        const BlockTile tile = schedule.tile(params.p, work);
        const int slice = schedule.slice(work), steps = w.steps_of(slice);
        const SwizzleAtom *a = w.a.atom(slice * w.slice_steps, tile.row / ATOM_ROWS);
        const SwizzleAtom *b = w.b.atom(slice * w.slice_steps, tile.col / ATOM_ROWS);
        const int a_bytes = ceil_div(tile.rows, ATOM_ROWS) * (int)sizeof(SwizzleAtom);
        const int b_bytes = ceil_div(tile.cols, ATOM_ROWS) * (int)sizeof(SwizzleAtom);
        // The next item is claimed a few steps early, which hides the counter's latency.
        const int claim_step = claims ? steps - 1 - min(steps / 4, STAGES) : -1;
        throttle.start(schedule, work, w.slice_steps);
#pragma unroll 1
        for (int step = 0; step < steps; step++, at.advance()) {
            Mbarrier *full = &block.pipeline.full[at.stage];
            block.pipeline.producer_acquire(at); // released by every block of the cluster
            mbarrier_arrive_expect_tx(full, a_bytes + b_bytes);
            if (b_bytes > 0 && step % CLUSTER == Schedule::rank())
                tma_load_multicast<CLUSTER>(block.b[at.stage], b, b_bytes, full);
            if (a_bytes > 0) tma_load(block.a[at.stage], a, a_bytes, full);
            a += w.a.atom_count;
            b += w.b.atom_count;
            if (step == claim_step) {
                claimed = claim_work(schedule, w.counts, false);
                early.prefetch(w, schedule);
            }
        }
    }
}

// Starts one step as two groups of wgmmas: the high product, then the two low ones. A wgmma takes
// 16 k, which is 2 chunks of 16 bytes.
template <int COUNT>
__device__ void start_step(const SwizzleAtom *rows, const SwizzleAtom *cols, float (&high)[COUNT],
                           bool keep_high, float (&low)[COUNT]) {
    const uint64_t a = wgmma_descriptor(rows), b = wgmma_descriptor(cols);
    wgmma_fence();
    wgmma(high, a, b, keep_high);
    wgmma(high, a + 2, b + 2, true);
    wgmma_commit_group();
    wgmma(low, a, b + LOW_CHUNKS, true);
    wgmma(low, a + 2, b + LOW_CHUNKS + 2, true);
    wgmma(low, a + LOW_CHUNKS, b, true);
    wgmma(low, a + LOW_CHUNKS + 2, b + 2, true);
    wgmma_commit_group();
}

__device__ void release(Block &block, int stage) {
    const int lane = (int)threadIdx.x % 32;
    if (lane < CLUSTER) mbarrier_arrive_remote(&block.pipeline.empty[stage], lane);
}

template <int COUNT>
__device__ void store_partial(const Params &params, const BlockTile &tile, int slice,
                              const float (&acc)[COUNT]) {
    static_assert(Partial::THREADS == 32 * CONSUMER_WARPS);
    constexpr int PER_HALF = HALF_TILE / 2;
    if (is_empty(params.p, tile)) return;
#pragma unroll
    for (int i = 0; i < COUNT; i += 4) {
        const int col = tile.col + i / PER_HALF * HALF_TILE;
        Partial &to = params.w.partials_at(params.p, tile.row, col)[slice];
        const int index = i % PER_HALF / 4 * Partial::THREADS + (int)threadIdx.x;
        to.at[index] = {acc[i], acc[i + 1], acc[i + 2], acc[i + 3]};
    }
}

// Tensor cores truncate as they add, which biases a long sum. So every PROMOTION_STEPS the high
// product is promoted: added to FP32 accumulators, which round. The low one's bias is too small.
template <int COLS>
__device__ void consume_tile(const Params &params, Block &block, int warp, const BlockTile &tile,
                             int slice, PipelineState<STAGES> &at, int parity) {
    constexpr int COUNT = COLS / 2;
    // Without the shuffle, the compiler computes this again in every step.
    const int steps = __shfl_sync(~0u, params.w.steps_of(slice), 0);
    const int first_atom = warp / 4 * 64 / ATOM_ROWS;
    float high[COUNT] = {}, low[COUNT] = {}, acc[COUNT] = {};
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < steps; step++, at.advance()) {
        block.pipeline.consumer_wait(at);
        start_step(&block.a[at.stage][first_atom], block.b[at.stage], high,
                   step % PROMOTION_STEPS != 0, low);
        wgmma_wait_group<1>(); // the low products go on, and keep the tensor cores busy
        wgmma_fence_operand(high);
        if (step > 0) release(block, previous);
        previous = at.stage;
        if (step % PROMOTION_STEPS == PROMOTION_STEPS - 1 || step == steps - 1) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) acc[i] += high[i];
        }
    }
    wgmma_wait_group<0>();
    wgmma_fence_operand(low);
    release(block, previous);

#pragma unroll
    for (int i = 0; i < COUNT; i++) acc[i] = fmaf(low[i], 1 / LOW_SCALE, acc[i]);
    if (params.w.slices > 1) return store_partial(params, tile, slice, acc);
    mbarrier_wait(&block.stored, parity ^ 1); // the previous tile has left the epilogue
#pragma unroll
    for (int i = 0; i < COUNT; i += 2) block.epilogue.wgmma_pair(warp, i) = {acc[i], acc[i + 1]};
    mbarrier_arrive(&block.staged);
}

// The consumers have nothing to multiply after their last tile, so they help to store it.
__device__ void consume(const Params &params, Block &block, int warp) {
    const Schedule &schedule = params.schedule;
    PipelineState<STAGES> at;
    WorkQueue::State in_queue;
    int last = -1, parity = 0;
    for (int work = block.queue.pop(in_queue); work < schedule.work_count;
         last = work, work = block.queue.pop(in_queue), parity ^= 1) {
        const BlockTile tile = schedule.tile(params.p, work);
        if (tile.cols > HALF_TILE)
            consume_tile<TILE>(params, block, warp, tile, schedule.slice(work), at, parity);
        else
            consume_tile<HALF_TILE>(params, block, warp, tile, schedule.slice(work), at, parity);
    }
    if (params.w.slices > 1 || last < 0) return;
    mbarrier_wait(&block.checked, parity ^ 1);
    block.epilogue.store(params.p, schedule.tile(params.p, last), warp,
                         CONSUMER_WARPS + EPILOGUE_WARPS);
}

__device__ void run_epilogue(const Params &params, Block &block, int warp) {
    if (params.w.slices > 1) return;
    const Schedule &schedule = params.schedule;
    const int epilogue_warp = warp - CONSUMER_WARPS;
    WorkQueue::State in_queue;
    for (int work = block.queue.pop(in_queue), parity = 0; work < schedule.work_count;
         parity ^= 1) {
        const BlockTile tile = schedule.tile(params.p, work);
        mbarrier_wait(&block.stored, parity ^ 1);
        if (epilogue_warp == 0) block.epilogue.prepare(params.w, tile);
        mbarrier_arrive(&block.staged);
        mbarrier_wait(&block.staged, parity);
        block.epilogue.check(tile, epilogue_warp, EPILOGUE_WARPS);
        mbarrier_arrive(&block.checked);
        mbarrier_wait(&block.checked, parity);

        if (threadIdx.x == 32 * CONSUMER_WARPS) {
            score_tile(params.p, params.w, schedule, work, tile, block.epilogue.rejects_tile());
            block.epilogue.report(params.p, params.w, tile);
        }
        work = block.queue.pop(in_queue);
        const bool last = work >= schedule.work_count;
        block.epilogue.store(params.p, tile, last ? warp : epilogue_warp,
                             last ? CONSUMER_WARPS + EPILOGUE_WARPS : EPILOGUE_WARPS);
        mbarrier_arrive(&block.stored);
    }
}

__global__ __launch_bounds__(THREADS, 1) void split_fp16(Params params) {
    REQUIRE_HOPPER();
    Block &block = *(Block *)dynamic_shared();
    block.pipeline.init(1, CLUSTER * CONSUMER_WARPS);
    block.queue.init(1 + CONSUMER_WARPS + (params.w.slices > 1 ? 0 : EPILOGUE_WARPS));
    if (threadIdx.x == 0) {
        mbarrier_init(&block.staged, 32 * (CONSUMER_WARPS + EPILOGUE_WARPS));
        mbarrier_init(&block.checked, 32 * EPILOGUE_WARPS);
        mbarrier_init(&block.stored, 32 * EPILOGUE_WARPS);
    }
    cluster_sync();
    launch_dependents();
    grid_dependency_wait();

    // The shuffle tells the compiler that a warp's lanes agree, so it uses its uniform registers.
    const int warp = __shfl_sync(~0u, (int)threadIdx.x / 32, 0);
    if (warp < CONSUMER_WARPS) {
        setmaxnreg_inc<CONSUMER_REGISTERS>();
        consume(params, block, warp);
    } else {
        setmaxnreg_dec<OTHER_REGISTERS>();
        if (warp < PRODUCER_WARP)
            run_epilogue(params, block, warp);
        else if (elect_one_sync())
            produce(params, block);
    }
    cluster_sync(); // a block must not end while the other may still signal it
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    const Workspace w = lay_out(*p, *gpu);
    const Params params = {*p, w, make_schedule(*p, w.slices, *gpu)};
    const Launch how = {
        dim3(params.schedule.clusters * CLUSTER), THREADS, stream, sizeof(Block), true, CLUSTER};
    cudaError_t error = load_repair(*p, *gpu);
    if (error == cudaSuccess) error = pack(*p, w, *gpu, stream);
    if (error == cudaSuccess) error = launch(split_fp16, how, params);
    if (error == cudaSuccess && w.slices > 1) error = reduce(*p, w, stream);
    return error == cudaSuccess ? repair(*p, w, *gpu, stream) : error;
}

const char *missing(const rungs_gpu *gpu) {
    if (gpu->capability != 90) return "Hopper's wgmma (compute capability 9.0)";
    if (gpu->most_cluster < CLUSTER) return "room for a cluster of two blocks";
    return missing_hopper_shared(gpu);
}

rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, bool may_use_workspace) {
    return is_mostly_padding(*p, *gpu) ? rungs_estimate{INFINITY}
                                       : rungs_estimate_split_fp16(p, gpu, may_use_workspace);
}

} // namespace
} // namespace split

RUNGS_KERNEL(split_fp16) = {
    .name = "split-fp16",
    .idea = "the split with Hopper's wgmma, fed by TMA",
    .math = "split-fp16",
    .missing = split::missing,
    .estimate = split::estimate,
    .workspace_bytes = split::packed_bytes,
    .launch = split::run,
};
