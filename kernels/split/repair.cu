// The split's last kernel: recomputes what the guard rejected, from the original floats. Most calls
// reject nothing, and it then ends at once.
//
// Whole tiles use the FP64 tensor cores where those are fast, and plain FP32 elsewhere.
#include <limits.h>

#include "device/follow_up.cuh"
#include "device/fp32_block.cuh"
#include "device/sm90/fp64_block.cuh"
#include "device/sm90/fp64_support.cuh"
#include "split/warp_dot.cuh"
#include "split/workspace.cuh"

namespace split {
namespace {

// A warp computes one output. A tile has so few of these that FP64 is quick enough on any GPU.
__device__ void repair_element(const rungs_problem &p, int row, int col) {
    const double sum = warp_dot(operand_a(p), row, operand_b(p), col);
    float *c = p.c + (row * p.ldc + col);
    if (threadIdx.x % 32 != 0) return;
    float value = round_output(p, sum, p.beta == 0.0f ? 0.0f : old_c(p, c));
    BiasActivation<1>(p, 0, col).apply(p, value);
    *c = value;
}

// Whether a sum of a half tile could overflow FP32 on the way, though its result need not. Scaled,
// every product is under 2^30. The whole warp calls this.
__device__ bool may_overflow(const rungs_problem &p, const Workspace &w, Coordinates corner) {
    const auto least_shift = [](const Packed &x, int first, int end) {
        int least = INT_MAX;
        for (int i = first + (int)threadIdx.x % 32; i < end; i += 32)
            least = min(least, x.scalings[i].shift);
        for (int distance = 16; distance > 0; distance /= 2)
            least = min(least, __shfl_xor_sync(~0u, least, distance));
        return least;
    };
    const int shift = least_shift(w.a, corner.row, min(corner.row + TILE, p.m)) +
                      least_shift(w.b, corner.col, min(corner.col + HALF_TILE, p.n));
    return 30 - shift + ilogbf((float)p.k) + 1 >= 127;
}

// Very slow, but only numbers near FP32's largest need it.
__device__ void repair_each_element(const rungs_problem &p, Coordinates corner) {
#pragma unroll 1
    for (int i = (int)threadIdx.x / 32; i < TILE * HALF_TILE; i += (int)blockDim.x / 32) {
        const int row = corner.row + i / HALF_TILE, col = corner.col + i % HALF_TILE;
        if (row < p.m && col < p.n) repair_element(p, row, col);
    }
}

// Like Fp32Block, this takes half tiles. But if the last wave would leave at least half of the GPU
// idle, its tiles are cut in two again. Which those are varies, and changes the order of no sum.
// Both sizes use the same stages: more shared memory would leave the loads too little of L1.
struct Fp64Blocks : Fp64Block<TILE, HALF_TILE> {
    template <typename WorkAt>
    __device__ void compute(int count, WorkAt work_at) {
        const int block = (int)blockIdx.x, blocks = (int)gridDim.x, left_over = count % blocks;
        const int whole_count = 2 * left_over <= blocks ? count - left_over : count;
        const bool has_cut = whole_count + block / 2 < count;
        const auto cut_work = [&] {
            WorkTile work = work_at(whole_count + block / 2);
            const int row = work.tile.own_row + block % 2 * HALF_TILE;
            work.tile = tile_at<HALF_TILE, HALF_TILE>(work.p, row, work.tile.own_col);
            return work;
        };
        pipeline.init(PRODUCERS, CONSUMERS);
        __syncthreads();

        PipelineState<STAGES> at;
        if (threadIdx.x >= CONSUMERS) {
            setmaxnreg_dec<PRODUCER_REGISTERS>();
            for (int t = block; t < whole_count; t += blocks) produce(work_at(t), at);
            if (has_cut) produce<HALF_TILE>(cut_work(), at);
            cp_async_wait_all();
        } else {
            setmaxnreg_inc<CONSUMER_REGISTERS>();
            for (int t = block; t < whole_count; t += blocks) consume(work_at(t), at);
            if (has_cut) consume<HALF_TILE>(cut_work(), at);
        }
    }
};

template <typename Block>
__global__ __launch_bounds__(Block::THREADS,
                             Block::BLOCKS_PER_SM) void split_repair(rungs_problem p, Workspace w) {
    if (Block::NEEDS_HOPPER) REQUIRE_HOPPER();
    if (TARGET_IS_HOPPER) grid_dependency_wait();
    const Counts counts = *w.counts;
    const int warps = (int)gridDim.x * (Block::THREADS / 32);
    for (int i = int(threadIdx.x / 32 * gridDim.x + blockIdx.x); i < counts.elements; i += warps)
        repair_element(p, w.elements[i].row, w.elements[i].col);
    if (counts.half_tiles == 0) return;

    const auto is_left_out = [&](int t) {
        return sizeof(typename Block::Accumulator) < sizeof(double) &&
               may_overflow(p, w, w.half_tiles[t]);
    };
    for (int t = (int)blockIdx.x; t < counts.half_tiles; t += (int)gridDim.x)
        if (is_left_out(t)) repair_each_element(p, w.half_tiles[t]);

    Block &block = *(Block *)dynamic_shared();
    block.compute(counts.half_tiles, [&](int t) {
        const Coordinates corner = w.half_tiles[t];
        WorkTile work = {p, tile_at<Block::BLOCK_M, Block::BLOCK_N>(p, corner.row, corner.col)};
        if (is_left_out(t)) work.p.k = 0;
        return work;
    });
}

struct Repair {
    void (*kernel)(rungs_problem, Workspace);
    int blocks_per_sm, threads;
    size_t shared_bytes;
};

template <typename Block>
Repair repair_with() {
    return {split_repair<Block>, Block::BLOCKS_PER_SM, Block::THREADS, sizeof(Block)};
}

// A block takes half a tile, so that a few rejected tiles spread over more SMs.
Repair repair_for(const rungs_problem &p, const rungs_gpu &gpu) {
    if (gpu.fast_fp64 && missing_fp64_mma(&gpu) == nullptr) return repair_with<Fp64Blocks>();
    return with_transposes<false>(
        p, [](auto layout) { return repair_with<Fp32Block<TILE, HALF_TILE, decltype(layout)>>(); });
}

} // namespace

cudaError_t load_repair(const rungs_problem &p, const rungs_gpu &gpu) {
    return load_follow_up(repair_for(p, gpu).kernel);
}

cudaError_t repair(const rungs_problem &p, const Workspace &w, const rungs_gpu &gpu,
                   cudaStream_t stream) {
    const Repair with = repair_for(p, gpu);
    const Launch how = {dim3(with.blocks_per_sm * gpu.multiprocessors), dim3(with.threads), stream,
                        with.shared_bytes, gpu.capability == 90};
    return follow_up_status(launch(with.kernel, how, p, w));
}

} // namespace split
