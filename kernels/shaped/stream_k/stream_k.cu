// Rung 8 with no part-empty wave. The whole waves of tiles are computed as there. The steps of the
// tiles that are left are laid end to end, and every block takes an equal share of them, so that it
// may end one tile and begin the next. A second kernel adds each tile's parts, in order of k.
//
// The idea is from Osama, Merrill, Cecka, Garland and Owens, "Stream-K" (2023).
#include "cost/cost.h"
#include "device/follow_up.cuh"
#include "device/fp64_support.cuh"
#include "device/sm90/fp64_block.cuh"

namespace {

using Block = Fp64Block<128, 128>;
constexpr int TILE_SUMS = Block::ROWS * Block::COLS;

struct Task {
    rungs_problem p;
    int tiles;            // of one product
    int whole, streamed;  // tiles, of the batch
    int64_t steps, share; // of a tile, and of a block

    __device__ Job whole_job(int number) const {
        Job job = {p, nth_tile<Block::ROWS, Block::COLS>(p, number % tiles)};
        job.p.a += number / tiles * p.stride_a;
        job.p.b += number / tiles * p.stride_b;
        job.p.c += number / tiles * p.stride_c;
        return job;
    }

    // From each part to the next, either the block or the tile goes up by one.
    __device__ double *part(int block, int tile) const {
        return (double *)p.workspace + (int64_t)(block + tile) * TILE_SUMS;
    }

    // After its whole tiles, a block has two jobs, either of which may be empty.
    __device__ Job job(int number) const {
        if (number < whole) return whole_job(number);
        const int64_t start = blockIdx.x * share;
        const int tile = int(start / steps) + (number - whole >= (int)gridDim.x);
        const int64_t first = max(start - tile * steps, int64_t{0}) * Block::DEPTH;
        const int64_t end = min((start + share - tile * steps) * Block::DEPTH, p.k);
        Job job = whole_job(whole + min(tile, streamed - 1));
        job.p.a = address(operand_a(job.p), 0, first);
        job.p.b = address(operand_b(job.p), 0, first);
        job.p.k = tile < streamed ? end - first : 0;
        job.part = part((int)blockIdx.x, tile);
        return job;
    }
};

__global__ __launch_bounds__(Block::THREADS, 1) void stream_k(Task task) {
    if (!TARGET_IS_HOPPER) return; // only Hopper launches it, and elsewhere the rest could spill
    let_next_kernel_start();
    Block &block = *(Block *)dynamic_shared();
    block.compute(task.whole + (task.streamed > 0 ? 2 * (int)gridDim.x : 0),
                  [&](int number) { return task.job(number); });
}

// A block of this kernel takes 16 rows of a tile.
using Strip = Fp64Tile<16>;
constexpr int STRIPS_ACROSS = Block::COLS / Strip::COLS;

__global__ __launch_bounds__(32 * STRIPS_ACROSS) void add_parts(Task task) {
    if (!TARGET_IS_HOPPER) return;
    __shared__ Strip::Staging staging[STRIPS_ACROSS];
    const int tile = (int)blockIdx.y, warp = (int)threadIdx.x / 32;
    const int first = int(tile * task.steps / task.share);
    const int last = int(((tile + 1) * task.steps - 1) / task.share);
    const Job job = task.whole_job(task.whole + tile);
    Strip strip = {(int)blockIdx.x * Strip::ROWS, warp * Strip::COLS};
    wait_for_previous_kernel();
#pragma unroll 2
    for (int block = first; block <= last; block++)
        strip.add_part(task.part(block, tile), Block::COLS);
    strip.store(job.p, job.tile, staging[warp]);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    const int tiles = count_tiles<Block::ROWS, Block::COLS>(*p), all = tiles * p->batch;
    const int room = gpu->multiprocessors, streamed = p->plan.slices > 1 ? all % room : 0;
    const int64_t steps = (p->k + Block::DEPTH - 1) / Block::DEPTH;
    const Task task = {*p,       tiles, all - streamed,
                       streamed, steps, (streamed * steps + room - 1) / room};
    const dim3 grid(streamed > 0 ? room : min(all, room));
    cudaError_t error = streamed > 0 ? load_follow_up(add_parts) : cudaSuccess;
    if (error == cudaSuccess)
        error = launch(stream_k, {grid, Block::THREADS, stream, sizeof(Block)}, task);
    if (error != cudaSuccess || streamed == 0) return error;
    const dim3 strips(Block::ROWS / Strip::ROWS, streamed);
    return follow_up_status(launch(add_parts, {strips, 32 * STRIPS_ACROSS, stream, 0, true}, task));
}

size_t workspace_bytes(const rungs_problem *p, const rungs_gpu *gpu) {
    const int tiles = count_tiles<Block::ROWS, Block::COLS>(*p) * p->batch;
    const size_t parts =
        p->plan.slices > 1 ? gpu->multiprocessors + min(tiles, gpu->multiprocessors) : 0;
    return parts * TILE_SUMS * sizeof(double);
}

} // namespace

RUNGS_KERNEL(stream_k) = {
    .name = "stream-k",
    .idea = "for part-empty waves and large batches: the last tiles' k is shared out evenly",
    .math = "fp64-sum",
    .takes_batches = true,
    .missing = missing_fp64_mma,
    .estimate = rungs_estimate_stream_k,
    .workspace_bytes = workspace_bytes,
    .launch = run,
};
