// Rung 4: more work for each thread.
//
// Each thread keeps 8 x 8 accumulators in registers. For one k it reads 8 floats of A and 8 of B,
// and adds their outer product: 64 FMAs for 16 reads. What remains: every read and every copy is an
// instruction that moves a single float, and takes an issue slot that an FMA could have had.
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int TILE = 128, BLOCK_K = 16; // a block computes TILE x TILE outputs
constexpr int THREAD_TILE = 8;          // and a thread 8 x 8 of them
constexpr int ACROSS = TILE / THREAD_TILE, THREADS = ACROSS * ACROSS;

using SharedTile = float[BLOCK_K][TILE + 2]; // padded, to spread a transposing copy over the banks

__device__ void load_tile(SharedTile &tile, const Operand &x, int i0, int64_t k0) {
#pragma unroll
    for (int first = 0; first < TILE * BLOCK_K; first += THREADS) {
        const auto [i, q] = slab_position<TILE, BLOCK_K>(x, first + threadIdx.x);
        tile[q][i] = load_or_zero(x, i0 + i, k0 + q);
    }
}

// Where a thread's nth row or column lies. They are interleaved with the other threads', so that
// neighbouring threads read neighbouring floats.
__device__ int interleaved(int thread, int nth) {
    return nth * ACROSS + thread;
}

__global__ __launch_bounds__(THREADS) void register_blocked(rungs_problem p) {
    __shared__ SharedTile a_tile, b_tile;

    const Operand a = operand_a(p), b = operand_b(p);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    const int y = (int)threadIdx.x / ACROSS, x = (int)threadIdx.x % ACROSS;

    // An array stays in registers only if every index is a constant: hence the unrolling.
    float acc[THREAD_TILE][THREAD_TILE] = {};
    for (int64_t k0 = 0; k0 < p.k; k0 += BLOCK_K) {
        load_tile(a_tile, a, row0, k0);
        load_tile(b_tile, b, col0, k0);
        __syncthreads();
#pragma unroll
        for (int q = 0; q < BLOCK_K; q++) {
            float a_fragment[THREAD_TILE], b_fragment[THREAD_TILE];
#pragma unroll
            for (int i = 0; i < THREAD_TILE; i++) {
                a_fragment[i] = a_tile[q][interleaved(y, i)];
                b_fragment[i] = b_tile[q][interleaved(x, i)];
            }
#pragma unroll
            for (int i = 0; i < THREAD_TILE; i++)
#pragma unroll
                for (int j = 0; j < THREAD_TILE; j++)
                    acc[i][j] = fmaf(a_fragment[i], b_fragment[j], acc[i][j]);
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < THREAD_TILE; i++)
#pragma unroll
        for (int j = 0; j < THREAD_TILE; j++)
            store(p, row0 + interleaved(y, i), col0 + interleaved(x, j), acc[i][j]);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->n, TILE), ceil_div(p->m, TILE));
    return launch(register_blocked, {grid, THREADS, stream}, *p);
}

} // namespace

RUNGS_KERNEL(register_blocked) = {
    .name = "register-blocked",
    .idea = "a thread keeps 8 x 8 accumulators in registers",
    .math = "fp32",
    .launch = run,
};
