// The split's last kernel: recomputes what the guard rejected, from the original floats, with FP64
// accumulators. Most calls reject nothing, and it then ends at once.
#include "device/follow_up.cuh"
#include "device/sm90/fp64_block.cuh"
#include "split/workspace.cuh"

namespace split {
namespace {

// Half a tile, so that a few rejected tiles spread over more SMs.
using Block = Fp64Block<TILE, HALF_TILE>;

// A warp computes one output.
__device__ void repair_element(const rungs_problem &p, int row, int col) {
    constexpr int IN_FLIGHT = 16; // loads of each operand
    const int lane = (int)threadIdx.x % 32;
    double sum = 0;
    for (int64_t k0 = lane; k0 < p.k; k0 += int64_t{32} * IN_FLIGHT) {
        float a[IN_FLIGHT], b[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            a[i] = load_or_zero(operand_a(p), row, k0 + int64_t{32} * i);
            b[i] = load_or_zero(operand_b(p), col, k0 + int64_t{32} * i);
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) sum = fma((double)a[i], (double)b[i], sum);
    }
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);

    float *c = p.c + (row * p.ldc + col);
    if (lane == 0) *c = round_output(p, sum, p.beta == 0.0f ? 0.0f : *c);
}

__global__ __launch_bounds__(Block::THREADS, 1) void split_repair(rungs_problem p, Workspace w) {
    REQUIRE_HOPPER();
    grid_dependency_wait();
    const Counts counts = *w.counts;
    const int warps = (int)gridDim.x * (Block::THREADS / 32);
    for (int i = int(threadIdx.x / 32 * gridDim.x + blockIdx.x); i < counts.elements; i += warps)
        repair_element(p, w.elements[i].row, w.elements[i].col);
    if (counts.half_tiles == 0) return;

    Block &block = *(Block *)dynamic_shared();
    block.compute(counts.half_tiles, [&](int t) {
        const Coordinates corner = w.half_tiles[t];
        return WorkTile{p, tile_at<Block::BLOCK_M, Block::BLOCK_N>(p, corner.row, corner.col)};
    });
}

} // namespace

cudaError_t load_repair() {
    return load_follow_up(split_repair);
}

cudaError_t repair(const rungs_problem &p, const Workspace &w, const rungs_gpu &gpu,
                   cudaStream_t stream) {
    const Launch how = {dim3(gpu.multiprocessors), Block::THREADS, stream, sizeof(Block), true};
    return follow_up_status(launch(split_repair, how, p, w));
}

} // namespace split
