// For batches of products so small that one of them cannot occupy a block. It runs on any GPU.
//
// A block takes up to 256 products, and lays their tiles side by side in shared memory. Its threads
// read floats in the order of memory, straight on from one product to the next, so a dense batch is
// coalesced however small its matrices are. A larger product is cut into tiles, as in rung 3.
#include "device/fused_epilogue.cuh"
#include "device/launch.cuh"
#include "device/plain.cuh"
#include "shaped/common/operands.cuh"
#include "shaped/tiny_batch/plans.h"

namespace {

constexpr int THREADS = TINY_BATCH_THREADS, TILE = TINY_BATCH_TILE, LOADS = TINY_BATCH_LOADS;
constexpr int BANKS = 32, SHARED_FLOATS = THREADS * LOADS + TILE * BANKS;

// A GPU has no instruction to divide integers, so this multiplies by a reciprocal from the host.
// It is exact for numbers up to 256.
struct FastDivmod {
    int divisor, reciprocal = (1 << 16) / divisor + 1;

    __device__ int quotient(int x) const { return x * reciprocal >> 16; }
    __device__ int remainder(int x) const { return x - quotient(x) * divisor; }
};
static_assert(THREADS <= 256);

// How a block copies an operand. Element (i, q) of a product goes to q * ld + product * width + i.
struct TileCopy {
    BatchedOperand x;
    FastDivmod by_tile, by_row; // the floats in a product's tile, and in its rows in global memory
    FastDivmod by_load;         // the products that the block reads with one load from each thread
    int width, ld;
    int64_t global_step; // from one load's products to the next's
    int shared_step;
};

struct Params {
    rungs_problem p;
    TileCopy a, b;
    FastDivmod by_cols, by_threads_down;
    int products; // of a block
};

// A thread copies the same element of up to LOADS products, by way of its registers. What lies
// beyond an edge is left as it was, since no output that is stored depends on it.
struct RegisterCopy {
    float floats[LOADS] = {};
    int count = 0, to = 0;

    template <bool HAS_ARRAYS>
    __device__ void load(const TileCopy &how, int first, int products, int i0, int64_t k0) {
        const int product = how.by_tile.quotient((int)threadIdx.x),
                  element = how.by_tile.remainder((int)threadIdx.x);
        const int row = how.by_row.quotient(element), col = how.by_row.remainder(element);
        const int i = how.x.k_contiguous ? row : col, q = how.x.k_contiguous ? col : row;
        if (product >= min(products, how.by_load.divisor) || !inside(how.x, i0 + i, k0 + q)) return;

        count = how.by_load.quotient(products - product - 1) + 1;
        to = q * how.ld + product * how.width + i;
        const int64_t offset =
            how.x.k_contiguous ? (i0 + i) * how.x.ld + k0 + q : (k0 + q) * how.x.ld + i0 + i;
        if constexpr (HAS_ARRAYS) {
            const float *const *matrix = how.x.array + (first + product);
#pragma unroll
            for (int j = 0; j < LOADS; j++, matrix += how.by_load.divisor)
                if (j < count) floats[j] = __ldg(*matrix + offset);
        } else {
            const float *from = how.x.data + (offset + (first + product) * how.x.batch_stride);
#pragma unroll
            for (int j = 0; j < LOADS; j++, from += how.global_step)
                if (j < count) floats[j] = __ldg(from);
        }
    }

    __device__ void put(const TileCopy &how, float *tile) const {
        tile += to;
#pragma unroll
        for (int j = 0; j < LOADS; j++, tile += how.shared_step) {
            if (j >= count) break;
            *tile = floats[j];
        }
    }
};

// Aligned, so that one instruction reads up to four of them from shared memory.
template <int COUNT>
struct alignas(COUNT < 4 ? 4 * COUNT : 16) Fragment {
    float at[COUNT];
};

template <int THREAD_M, bool IS_PLAIN, bool HAS_ARRAYS>
__global__ __launch_bounds__(THREADS, TINY_BATCH_BLOCKS_PER_SM) void tiny_batch(Params params) {
    __shared__ __align__(16) float a_tile[SHARED_FLOATS];
    __shared__ __align__(16) float b_tile[SHARED_FLOATS];
    specialize<IS_PLAIN>(params.p);
    const rungs_problem &p = params.p;
    const int first = (int)blockIdx.x * params.products;
    const int products = min(params.products, p.batch - first);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.z * TILE;

    // Neighbouring threads go along a row of C, then down it, and then on to the next product.
    const int strip = params.by_cols.quotient((int)threadIdx.x),
              col = params.by_cols.remainder((int)threadIdx.x);
    const int product = params.by_threads_down.quotient(strip),
              row = params.by_threads_down.remainder(strip) * THREAD_M;
    const int rows_left = product < products && col0 + col < p.n ? p.m - row0 - row : 0;
    float *c = c_of(p, first + min(product, products - 1)) + ((row0 + row) * p.ldc + col0 + col);

    // C is read now, so that the block waits for memory only once.
    float old[THREAD_M] = {}, acc[THREAD_M] = {};
    if (p.beta != 0.0f) {
#pragma unroll
        for (int i = 0; i < THREAD_M; i++)
            if (i < rows_left) old[i] = old_c(p, c + i * p.ldc);
    }

#pragma unroll 1
    for (int64_t k0 = 0; k0 < p.k; k0 += TILE) {
        RegisterCopy of_a, of_b;
        of_a.load<HAS_ARRAYS>(params.a, first, products, row0, k0);
        of_b.load<HAS_ARRAYS>(params.b, first, products, col0, k0);
        if (k0 > 0) __syncthreads();
        of_a.put(params.a, a_tile);
        of_b.put(params.b, b_tile);
        __syncthreads();

        const int block_k = rows_left > 0 ? (int)min(p.k - k0, int64_t{TILE}) : 0;
#pragma unroll 4
        for (int q = 0; q < block_k; q++) {
            const auto a = *(const Fragment<THREAD_M> *)&a_tile[q * params.a.ld + strip * THREAD_M];
            const float b = b_tile[q * params.b.ld + product * params.b.width + col];
#pragma unroll
            for (int i = 0; i < THREAD_M; i++) acc[i] = fmaf(a.at[i], b, acc[i]);
        }
    }

    if (rows_left <= 0) return;
#pragma unroll
    for (int i = 0; i < THREAD_M; i++) acc[i] = fp32_output(p, acc[i], old[i]);
    BiasActivation<1>(p, first + product, col0 + col).apply(p, acc);
#pragma unroll
    for (int i = 0; i < THREAD_M; i++, c += p.ldc) {
        if (i >= rows_left) break;
        *c = acc[i];
    }
}

// A thread reads `fragment` floats of this operand at once, and so needs them aligned.
TileCopy tile_copy(const BatchedOperand &x, int side, int fragment, const tiny_batch_block &block) {
    const int floats = side * block.block_k, width = ceil_div(side, fragment) * fragment;
    // A warp writes several values of q at once. Each starts this many banks after the last.
    const int apart = max(BANKS / block.block_k, x.k_contiguous ? 1 : side);
    const int alignment = min(fragment, 4), skew = ceil_div(apart, alignment) * alignment;
    const int used = block.products * width, padding = (skew - used) & (BANKS - 1);
    const int per_load = THREADS / floats, row = x.k_contiguous ? block.block_k : side;
    return {x,
            {floats},
            {row},
            {per_load},
            width,
            used + padding,
            per_load * x.batch_stride,
            per_load * width};
}

template <int THREAD_M>
auto kernel_for(const rungs_problem &p) {
    if (is_plain(p)) return tiny_batch<THREAD_M, true, false>;
    return p.a_array != nullptr ? tiny_batch<THREAD_M, false, true>
                                : tiny_batch<THREAD_M, false, false>;
}

cudaError_t run(const rungs_problem *p, const rungs_gpu * /*gpu*/, cudaStream_t stream) {
    void (*const kernels[TINY_BATCH_VARIANTS])(Params) = {kernel_for<1>(*p), kernel_for<2>(*p),
                                                          kernel_for<4>(*p), kernel_for<8>(*p)};
    const int variant = p->plan.variant;
    const tiny_batch_block block = tiny_batch_block_for(p, variant);
    // A single product's strides may be anything.
    const BatchedOperand a = {operand_a(*p), p->batch > 1 ? p->stride_a : 0, p->a_array},
                         b = {operand_b(*p), p->batch > 1 ? p->stride_b : 0, p->b_array};
    const Params params = {*p,
                           tile_copy(a, block.rows, 1 << variant, block),
                           tile_copy(b, block.cols, 1, block),
                           {block.cols},
                           {block.threads_down},
                           block.products};
    const dim3 grid(ceil_div(p->batch, block.products), ceil_div(p->m, TILE), ceil_div(p->n, TILE));
    return launch(kernels[variant], {grid, THREADS, stream}, params);
}

} // namespace

RUNGS_KERNEL(tiny_batch) = {
    .name = "tiny-batch",
    .idea = "for batches of tiny products: many of them to a block",
    .math = "fp32",
    .takes_batches = true,
    .estimate = rungs_estimate_tiny_batch,
    .launch = run,
};
