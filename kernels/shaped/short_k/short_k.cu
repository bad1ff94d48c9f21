// For a k so short that much of the time goes on writing C. It runs on any GPU.
//
// The large kernels multiply whole slabs of 32 k, and have one block a multiprocessor, which writes
// nothing while it waits for them. This is rung 4 cut down: it multiplies only the k that exist,
// and its blocks are small, so that some are always writing.
#include "cost/cost.h"
#include "device/elements.cuh"
#include "device/launch.cuh"
#include "device/prefetch.cuh"
#include "device/scalar_loader.cuh"

namespace {

constexpr int ROWS = RUNGS_SHORT_K_ROWS, COLS = RUNGS_SHORT_K_COLS, DEPTH = RUNGS_SHORT_K_DEPTH;
constexpr int OWN_ROWS = 8, OWN_COLS = COLS / 32, THREADS = 32 * ROWS / OWN_ROWS;

// With as many blocks as Hopper holds, some other targets would spill.
[[maybe_unused]] constexpr int RESIDENT = TARGET_IS_HOPPER ? RUNGS_SHORT_K_RESIDENT : 4;

template <int WIDTH>
using Slab = float[DEPTH][WIDTH + 4];

// A thread's share of a slab, held in registers on its way to shared memory.
template <int WIDTH, bool K_CONTIGUOUS>
struct Carrier {
    using Own = Share<WIDTH, DEPTH, K_CONTIGUOUS, THREADS>;
    Own share;
    float floats[Own::COUNT];

    __device__ void load_next(int k) {
        share.fetch_next(k, [&](int e, const float *from, bool exists) {
            floats[e] = exists ? __ldg(from) : 0.0f;
        });
    }

    __device__ void put(Slab<WIDTH> &slab) const {
#pragma unroll
        for (int e = 0; e < Own::COUNT; e++) {
            const int run = share.run + e * Own::STEP;
            (K_CONTIGUOUS ? slab[share.place][run] : slab[run][share.place]) = floats[e];
        }
    }
};

// A warp has whole rows of the tile, and so writes runs of 32 floats whatever C's alignment.
struct Sums {
    const int row = int(threadIdx.x / 32) * OWN_ROWS, lane = int(threadIdx.x % 32);
    float at[OWN_ROWS][OWN_COLS] = {};

    __device__ void add(const Slab<ROWS> &a, const Slab<COLS> &b, int q) {
        float from_b[OWN_COLS];
#pragma unroll
        for (int j = 0; j < OWN_COLS; j++) from_b[j] = b[q][lane + 32 * j];
#pragma unroll
        for (int top = 0; top < OWN_ROWS; top += 4) {
            const float4 four = *(const float4 *)&a[q][row + top];
            const float from_a[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int e = 0; e < 4 * OWN_COLS; e++) {
                float &sum = at[top + e / OWN_COLS][e % OWN_COLS];
                sum = fmaf(from_a[e / OWN_COLS], from_b[e % OWN_COLS], sum);
            }
        }
    }

    // The old values are all read first, so that the reads overlap.
    __device__ void store(const rungs_problem &p, int row0, int col0) {
        float *corner = p.c + (blockIdx.z * p.stride_c + (row0 + row) * p.ldc + col0 + lane);
        const int rows_left = p.m - row0 - row, cols_left = p.n - col0 - lane;
        const auto each_output = [&](auto visit) {
            float *c = corner; // NOLINT(misc-const-correctness): one visit writes
#pragma unroll
            for (int i = 0; i < OWN_ROWS; i++, c += p.ldc) {
#pragma unroll
                for (int j = 0; j < OWN_COLS; j++)
                    if (32 * j < (i < rows_left ? cols_left : 0)) visit(i, j, c[int64_t{32} * j]);
            }
        };
#pragma unroll
        for (int e = 0; e < OWN_ROWS * OWN_COLS; e++) at[e / OWN_COLS][e % OWN_COLS] *= p.alpha;
        if (p.beta != 0.0f) {
            float old[OWN_ROWS][OWN_COLS] = {};
            each_output([&](int i, int j, float c) { old[i][j] = c; });
#pragma unroll
            for (int e = 0; e < OWN_ROWS * OWN_COLS; e++) {
                float &sum = at[e / OWN_COLS][e % OWN_COLS];
                sum = fmaf(p.beta, old[e / OWN_COLS][e % OWN_COLS], sum);
            }
        }
        each_output([&](int i, int j, float &c) { c = at[i][j]; });
    }
};

template <bool TRANSA, bool TRANSB>
__global__ __launch_bounds__(THREADS, RESIDENT) void short_k(rungs_problem p) {
    __shared__ __align__(16) Slab<ROWS> a_slab;
    __shared__ __align__(16) Slab<COLS> b_slab;
    const int row0 = (int)blockIdx.y * ROWS, col0 = (int)blockIdx.x * COLS;
    Carrier<ROWS, !TRANSA> of_a = {{p.a + blockIdx.z * p.stride_a, p.lda, row0, p.m}};
    Carrier<COLS, TRANSB> of_b = {{p.b + blockIdx.z * p.stride_b, p.ldb, col0, p.n}};
    prefetch_old_values<THREADS>(p, (int)blockIdx.z, row0, col0, ROWS, COLS);

    // Each slab is loaded while the one before it is multiplied.
    Sums sums;
    int depth = 0;
#pragma unroll 1
    for (int64_t left = p.k;; left -= DEPTH) {
        const int next_depth = (int)min(left, int64_t{DEPTH});
        if (next_depth > 0) {
            of_a.load_next(next_depth);
            of_b.load_next(next_depth);
        }
        int q = 0;
#pragma unroll 1
        for (; q + 4 <= depth; q += 4) {
#pragma unroll
            for (int e = 0; e < 4; e++) sums.add(a_slab, b_slab, q + e);
        }
#pragma unroll 1
        for (; q < depth; q++) sums.add(a_slab, b_slab, q);
        if (next_depth <= 0) break;
        __syncthreads();
        of_a.put(a_slab);
        of_b.put(b_slab);
        depth = next_depth;
        __syncthreads();
    }
    sums.store(p, row0, col0);
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    const auto kernel = p->transa ? (p->transb ? short_k<true, true> : short_k<true, false>)
                                  : (p->transb ? short_k<false, true> : short_k<false, false>);
    const dim3 grid(ceil_div(p->n, COLS), ceil_div(p->m, ROWS), p->batch);
    return launch(kernel, {grid, THREADS, stream}, *p);
}

} // namespace

RUNGS_KERNEL(short_k) = {
    .name = "short-k",
    .idea = "for a short k: small blocks that do little but write C",
    .math = "fp32",
    .takes_batches = true,
    .estimate = rungs_estimate_short_k,
    .launch = run,
};
