// Rung 9: three FP16 products in place of one FP32 product.
//
// The FP16 tensor cores are twelve times as fast as the FP32 cores, and two halves hold nearly all
// of a float: x = high + low / 2^11. So a b = high high + (high low + low high) / 2^11, leaving out
// a term of 2^-22 a b at most. A call is three kernels, each starting as the one before it ends:
//
//   split/pack.cu     scales the rows of A and the columns of B into FP16's range, and splits them
//   this file         multiplies, and its guard rejects any output that FP16's range has spoiled
//   split/repair.cu   recomputes those
//
// Here one thread loads, with the copy engine. Two warpgroups multiply, 64 rows each. Three warps
// finish the previous tile meanwhile (split/epilogue.cuh). docs/accuracy.md explains the guard.
#include "cost/cost.h"
#include "device/ptx_tensor.cuh"
#include "device/sm90/pipeline.cuh"
#include "split/epilogue.cuh"

namespace split {
namespace {

constexpr int STAGES = 5, ROUND_STEPS = 2;
constexpr int MULTIPLIERS = 8, FINISHERS = 3, LOADER = MULTIPLIERS + FINISHERS; // warps, in order
constexpr int THREADS = 32 * (LOADER + 1);

// Every thread starts with the 168 registers that __launch_bounds__ leaves it.
constexpr int MULTIPLIER_REGISTERS = 216, OTHER_REGISTERS = 72;
static_assert(2 * MULTIPLIER_REGISTERS + OTHER_REGISTERS == 3 * 168);

struct Block {
    Group a[STAGES][TILE / GROUP_LINES], b[STAGES][TILE / GROUP_LINES];
    Epilogue epilogue;
    Barrier full[STAGES], empty[STAGES];
    Barrier staged, judged, stored; // the course of a tile through the epilogue
};
static_assert(sizeof(Block) <= 227 << 10, "the most that a block can have on Hopper");

struct Task {
    rungs_problem p;
    Workspace w;
    Schedule schedule;
};

// The blocks of a cluster take turns to load B for both. Past an edge of C, a stage keeps whatever
// it held, which reaches only sums that are never stored.
__device__ void load(const Task &task, Block &block) {
    const Schedule &schedule = task.schedule;
    const Workspace &w = task.w;
    Cursor<STAGES> at;
    Pace pace = {w.counts};
    for (int job = Schedule::first_job(); job < schedule.jobs; job += schedule.clusters) {
        const Piece piece = schedule.piece(task.p, job);
        const Group *a = w.a.group(0, piece.row / GROUP_LINES);
        const Group *b = w.b.group(0, piece.col / GROUP_LINES);
        const int a_bytes = ceil_div(piece.rows, GROUP_LINES) * (int)sizeof(Group);
        const int b_bytes = ceil_div(piece.cols, GROUP_LINES) * (int)sizeof(Group);
        pace.start(schedule, job, w.steps);
#pragma unroll 1
        for (int step = 0; step < w.steps; step++, at.advance()) {
            Barrier *full = &block.full[at.stage];
            barrier_wait(&block.empty[at.stage], at.lap ^ 1); // in every block of the cluster
            barrier_arrive_expecting(full, a_bytes + b_bytes);
            if (b_bytes > 0 && step % CLUSTER == Schedule::rank())
                copy_bulk_to_cluster<CLUSTER>(block.b[at.stage], b, b_bytes, full);
            if (a_bytes > 0) copy_bulk(block.a[at.stage], a, a_bytes, full);
            a += w.a.group_count;
            b += w.b.group_count;
        }
    }
}

// Starts one step as two batches: the high product, then the two low ones. A wgmma takes 16 k,
// which is 2 chunks.
template <int COUNT>
__device__ void start_step(const Group *rows, const Group *cols, float (&high)[COUNT],
                           bool keep_high, float (&low)[COUNT]) {
    const uint64_t a = wgmma_descriptor(rows), b = wgmma_descriptor(cols);
    wgmma_begin();
    wgmma(high, a, b, keep_high);
    wgmma(high, a + 2, b + 2, true);
    wgmma_commit();
    wgmma(low, a, b + LOW_CHUNKS, true);
    wgmma(low, a + 2, b + LOW_CHUNKS + 2, true);
    wgmma(low, a + LOW_CHUNKS, b, true);
    wgmma(low, a + LOW_CHUNKS + 2, b + 2, true);
    wgmma_commit();
}

__device__ void release(Block &block, int stage) {
    const int lane = (int)threadIdx.x % 32;
    if (lane < CLUSTER) barrier_arrive_in_block(&block.empty[stage], lane);
}

// Tensor cores truncate as they add, which is a bias. So the high product stays in them for only a
// round of 64 k, and the rounds are summed in FP32. In the low one, it is too small to show.
template <int COLS>
__device__ void multiply_piece(const Task &task, Block &block, int warp, Cursor<STAGES> &at,
                               int parity) {
    constexpr int COUNT = COLS / 2;
    const int first_group = warp / 4 * 64 / GROUP_LINES;
    float high[COUNT] = {}, low[COUNT] = {}, sums[COUNT] = {};
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < task.w.steps; step++, at.advance()) {
        barrier_wait(&block.full[at.stage], at.lap);
        start_step(&block.a[at.stage][first_group], block.b[at.stage], high,
                   step % ROUND_STEPS != 0, low);
        wgmma_wait<1>(); // for all but this step's low products, which keep the tensor cores busy
        wgmma_collect(high);
        if (step > 0) release(block, previous);
        previous = at.stage;
        if (step % ROUND_STEPS == ROUND_STEPS - 1 || step == task.w.steps - 1) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) sums[i] += high[i];
        }
    }
    wgmma_wait<0>();
    wgmma_collect(low);
    release(block, previous);

    barrier_wait(&block.stored, parity ^ 1); // the previous piece has left the epilogue
    const int row = 16 * warp + (int)threadIdx.x % 32 / 4, col = (int)threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < COUNT; i += 2)
        *(float2 *)&block.epilogue.sum(row + i % 4 * 4, i / 16, col + i % 16 / 4 * 8) = {
            fmaf(low[i], 1 / LOW_SCALE, sums[i]), fmaf(low[i + 1], 1 / LOW_SCALE, sums[i + 1])};
    barrier_arrive(&block.staged);
}

// With no further piece to hide the last one's stores behind, the multipliers help with them.
__device__ void multiply(const Task &task, Block &block, int warp) {
    const Schedule &schedule = task.schedule;
    Cursor<STAGES> at;
    int job = Schedule::first_job(), parity = 0;
    for (; job < schedule.jobs; job += schedule.clusters, parity ^= 1) {
        if (schedule.piece(task.p, job).cols > HALF_TILE)
            multiply_piece<TILE>(task, block, warp, at, parity);
        else
            multiply_piece<HALF_TILE>(task, block, warp, at, parity);
    }
    barrier_wait(&block.judged, parity ^ 1);
    block.epilogue.store(task.p, schedule.piece(task.p, job - schedule.clusters), warp,
                         MULTIPLIERS + FINISHERS);
}

__device__ void finish(const Task &task, Block &block, int warp) {
    const Schedule &schedule = task.schedule;
    const int finisher = warp - MULTIPLIERS;
    for (int job = Schedule::first_job(), parity = 0; job < schedule.jobs;
         job += schedule.clusters, parity ^= 1) {
        const Piece piece = schedule.piece(task.p, job);
        barrier_wait(&block.stored, parity ^ 1);
        if (finisher == 0) block.epilogue.prepare(task.w, piece);
        barrier_arrive(&block.staged);
        barrier_wait(&block.staged, parity);
        block.epilogue.judge(piece, finisher, FINISHERS);
        barrier_arrive(&block.judged);
        barrier_wait(&block.judged, parity);

        if (threadIdx.x == 32 * MULTIPLIERS) block.epilogue.report(task.p, task.w, piece);
        const bool last = job + schedule.clusters >= schedule.jobs;
        block.epilogue.store(task.p, piece, last ? warp : finisher,
                             last ? MULTIPLIERS + FINISHERS : FINISHERS);
        barrier_arrive(&block.stored);
    }
}

__global__ __launch_bounds__(THREADS, 1) void split_fp16(Task task) {
    if (!TARGET_IS_HOPPER) return; // never launched there, and the rest could spill
    Block &block = *(Block *)dynamic_shared();
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < STAGES; stage++) {
            barrier_init(&block.full[stage], 1);
            barrier_init(&block.empty[stage], CLUSTER * MULTIPLIERS);
        }
        barrier_init(&block.staged, 32 * (MULTIPLIERS + FINISHERS));
        barrier_init(&block.judged, 32 * FINISHERS);
        barrier_init(&block.stored, 32 * FINISHERS);
    }
    sync_cluster();
    let_next_kernel_start();
    wait_for_previous_kernel();

    // The shuffle tells the compiler that a warp's lanes agree, so it uses its uniform registers.
    const int warp = __shfl_sync(~0u, (int)threadIdx.x / 32, 0);
    if (warp < MULTIPLIERS) {
        grow_registers<MULTIPLIER_REGISTERS>();
        multiply(task, block, warp);
    } else {
        shrink_registers<OTHER_REGISTERS>();
        if (warp < LOADER)
            finish(task, block, warp);
        else if (elect_one_lane())
            load(task, block);
    }
    sync_cluster(); // a block must not end while the other may still signal it
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    const Task task = {*p, lay_out(*p, *gpu), make_schedule(*p, *gpu)};
    const Launch how = {
        dim3(task.schedule.clusters * CLUSTER), THREADS, stream, sizeof(Block), true, CLUSTER};
    cudaError_t error = load_repair();
    if (error == cudaSuccess) error = pack(*p, task.w, stream);
    if (error == cudaSuccess) error = launch(split_fp16, how, task);
    return error == cudaSuccess ? repair(*p, task.w, *gpu, stream) : error;
}

size_t workspace_bytes(const rungs_problem *p, const rungs_gpu *gpu) {
    return p->k <= MOST_K ? lay_out(*p, *gpu).bytes : SIZE_MAX;
}

const char *missing(const rungs_gpu *gpu) {
    if (gpu->capability != 90) return "Hopper's wgmma (compute capability 9.0)";
    return gpu->most_cluster >= CLUSTER ? nullptr : "room for a cluster of two blocks";
}

rungs_estimate estimate(const rungs_problem *p, const rungs_gpu *gpu, bool /*may_use_workspace*/) {
    const double operand_bytes = 4.0 * (p->m + p->n) * (double)p->k;
    const bool mostly_padding = (double)workspace_bytes(p, gpu) > 1.5 * operand_bytes;
    return mostly_padding ? rungs_estimate{INFINITY} : rungs_estimate_split(p, gpu);
}

} // namespace
} // namespace split

RUNGS_KERNEL(split_fp16) = {
    .name = "split-fp16",
    .idea = "split each float in two, and make three products on the FP16 tensor cores",
    .math = "split-fp16",
    .missing = split::missing,
    .estimate = split::estimate,
    .workspace_bytes = split::workspace_bytes,
    .launch = split::run,
};
