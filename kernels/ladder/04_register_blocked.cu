// Rung 4: more work a thread.
//
// Each thread keeps 8 x 8 sums in registers. For one k it reads 8 floats of A and 8 of B, and adds
// their outer product: 64 multiply-adds for 16 reads. What remains: every read and every copy is an
// instruction that moves a single float, and takes the turn of a multiply-add.
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace {

constexpr int TILE = 128, DEPTH = 16; // a block's outputs a side, and its step along k
constexpr int SUMS = 8;               // a thread's outputs a side
constexpr int ACROSS = TILE / SUMS, THREADS = ACROSS * ACROSS;

using Slab = float[DEPTH][TILE + 2]; // padded, to spread a transposing copy over the banks

__device__ void copy_slab(Slab &slab, const Operand &x, int i0, int64_t q0) {
#pragma unroll
    for (int first = 0; first < TILE * DEPTH; first += THREADS) {
        const auto [i, q] = slab_position<TILE, DEPTH>(x, first + threadIdx.x);
        slab[q][i] = load_or_zero(x, i0 + i, q0 + q);
    }
}

// Where a thread's nth row or column lies. They are interleaved with the other threads', so that
// neighbouring threads read neighbouring floats.
__device__ int spread(int thread, int nth) {
    return nth * ACROSS + thread;
}

__global__ __launch_bounds__(THREADS) void register_blocked(rungs_problem p) {
    __shared__ Slab a_slab, b_slab;

    const Operand a = operand_a(p), b = operand_b(p);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    const int y = (int)threadIdx.x / ACROSS, x = (int)threadIdx.x % ACROSS;

    // An array stays in registers only if every index is a constant: hence the unrolling.
    float sums[SUMS][SUMS] = {};
    for (int64_t q0 = 0; q0 < p.k; q0 += DEPTH) {
        copy_slab(a_slab, a, row0, q0);
        copy_slab(b_slab, b, col0, q0);
        __syncthreads();
#pragma unroll
        for (int q = 0; q < DEPTH; q++) {
            float from_a[SUMS], from_b[SUMS];
#pragma unroll
            for (int i = 0; i < SUMS; i++) {
                from_a[i] = a_slab[q][spread(y, i)];
                from_b[i] = b_slab[q][spread(x, i)];
            }
#pragma unroll
            for (int i = 0; i < SUMS; i++)
#pragma unroll
                for (int j = 0; j < SUMS; j++) sums[i][j] = fmaf(from_a[i], from_b[j], sums[i][j]);
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < SUMS; i++)
#pragma unroll
        for (int j = 0; j < SUMS; j++)
            store(p, row0 + spread(y, i), col0 + spread(x, j), sums[i][j]);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const dim3 grid(ceil_div(p->n, TILE), ceil_div(p->m, TILE));
    return launch(register_blocked, {grid, THREADS, stream}, *p);
}

} // namespace

RUNGS_KERNEL(register_blocked) = {
    .name = "register-blocked",
    .idea = "a thread keeps 8 x 8 sums in registers",
    .math = "fp32",
    .launch = run,
};
