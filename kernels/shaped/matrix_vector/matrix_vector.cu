// A matrix times a vector. Each element of the matrix is used once, so nothing is gained by shared
// memory or tensor cores: all that counts is to have many loads in flight. It runs on any GPU.
//
// A block's threads are arranged in rows along memory's contiguous direction. If that is k, a row
// of threads shares one output; otherwise a column of them does. A matrix with too few outputs to
// fill the GPU also uses split-K. In a batch, a matrix with too few to fill a block shares it with
// the next ones. Several vectors are taken one at a time.
#include "device/fused_epilogue.cuh"
#include "device/launch.cuh"
#include "device/plain.cuh"
#include "shaped/common/operands.cuh"
#include "shaped/common/split_k.cuh"
#include "shaped/matrix_vector/plans.h"

namespace {

constexpr int THREADS = MATRIX_VECTOR_THREADS;

struct Params {
    OperandPair from; // the matrix is the wide one
    bool read_once;
    int64_t slice_k;
    int lane_bits; // a row has 2^lane_bits threads
    int products;  // of a block
    rungs_problem p;
};

template <int COUNT>
struct alignas(COUNT * sizeof(float)) Floats {
    float at[COUNT];

    __device__ static Floats read_once(const float *from) {
        if constexpr (COUNT == 4) {
            const float4 four = __ldcs((const float4 *)from);
            return {four.x, four.y, four.z, four.w};
        } else {
            return {load_once_with_l2_prefetch(from)};
        }
    }
};

// Adds the accumulators of the threads whose indices differ only in these bits, into the first.
template <int COUNT>
__device__ void reduce_threads(float (&acc)[COUNT], unsigned bits) {
    __shared__ float parts[COUNT][THREADS];
#pragma unroll 1
    for (int distance = 1; distance < 32; distance *= 2) {
        if (!(bits & distance)) continue;
#pragma unroll
        for (float &sum : acc) sum += __shfl_xor_sync(~0u, sum, distance);
    }
    if (bits < 32) return;
#pragma unroll
    for (int i = 0; i < COUNT; i++) parts[i][threadIdx.x] = acc[i];
    __syncthreads();
#pragma unroll
    for (unsigned other = 32; other < THREADS; other += 32) {
        if ((threadIdx.x & bits) || (other & ~bits)) continue;
#pragma unroll
        for (int i = 0; i < COUNT; i++) acc[i] += parts[i][threadIdx.x + other];
    }
    __syncthreads(); // before the next vector's
}

// A thread's position along k, in the matrix and in the vector.
struct KIterator {
    const float *a, *x;
    int64_t a_step, x_step, k_left;
    int step;
};

// A load takes VECTOR floats of the matrix: several k of one output, or one k of several outputs.
template <int VECTOR, bool IS_SHORT, bool READ_ONCE, int OUTPUTS>
__device__ void multiply(KIterator w, float (&acc)[OUTPUTS]) {
    constexpr int VECTOR_K = VECTOR / OUTPUTS;
    constexpr int LOADS = VECTOR == 1     ? MATRIX_VECTOR_FLOAT_LOADS
                          : VECTOR_K == 1 ? MATRIX_VECTOR_ACROSS_K_LOADS
                                          : MATRIX_VECTOR_ALONG_K_LOADS;
    constexpr int IN_FLIGHT = IS_SHORT ? LOADS / 2 : LOADS;
#pragma unroll 1
    for (; w.k_left > 0; w.k_left -= int64_t{IN_FLIGHT} * w.step) {
        const int k = (int)min(w.k_left, int64_t{IN_FLIGHT} * THREADS * VECTOR);
        Floats<VECTOR> as[IN_FLIGHT] = {};
        Floats<VECTOR_K> xs[IN_FLIGHT] = {};
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++, w.a += w.a_step, w.x += w.x_step) {
            if (i * w.step >= k) continue;
            as[i] = READ_ONCE ? Floats<VECTOR>::read_once(w.a) : *(const Floats<VECTOR> *)w.a;
            xs[i] = *(const Floats<VECTOR_K> *)w.x;
        }
#pragma unroll
        for (int e = 0; e < IN_FLIGHT * VECTOR; e++)
            acc[e % OUTPUTS] = fmaf(as[e / VECTOR].at[e % VECTOR], xs[e / VECTOR].at[e % VECTOR_K],
                                    acc[e % OUTPUTS]);
        if (IS_SHORT) break;
    }
}

// Of the thread's outputs from `output` on, for one vector.
template <int OUTPUTS>
__device__ void store_outputs(const Params &params, int product, int output, int vector,
                              float (&sums)[OUTPUTS], const BiasActivation<OUTPUTS> &fused) {
    const rungs_problem &p = params.p;
    const bool along_row = params.from.b_is_wide;
    const int64_t row = along_row ? vector : output, col = along_row ? output : vector;
    if (p.plan.slices > 1) {
        double *to = split_k_partials<double>(p, product, (int)blockIdx.y) + (row * p.n + col);
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++, to += along_row ? 1 : p.n) *to = sums[i];
        return;
    }
    float *c = p.c + (product * p.stride_c + row * p.ldc + col);
    const int64_t step = along_row ? 1 : p.ldc;
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++)
        sums[i] = p.beta == 0.0f ? fp32_output<false>(p, sums[i])
                                 : fp32_output(p, sums[i], old_c(p, c + i * step));
    fused.apply(p, sums);
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) c[i * step] = sums[i];
}

// The grid is (outputs, slice, products). Without the bound on blocks, the compiler saves
// registers by making each load wait for the one before.
template <int VECTOR, bool K_CONTIGUOUS, bool IS_SHORT, bool IS_PLAIN>
__global__ __launch_bounds__(THREADS, IS_SHORT ? 4 : 2) void matrix_vector(Params params) {
    constexpr int OUTPUTS = K_CONTIGUOUS ? 1 : VECTOR;
    specialize<IS_PLAIN>(params.p);
    allow_early_reduction();
    BatchedOperand matrix = params.from.wide, vectors = params.from.thin;
    matrix.k_contiguous = K_CONTIGUOUS; // as it was, but now the compiler knows
    vectors.k_contiguous |= VECTOR > OUTPUTS;

    const unsigned lanes = 1 << params.lane_bits, rows = THREADS >> params.lane_bits;
    const unsigned lane = threadIdx.x & (lanes - 1), row = threadIdx.x >> params.lane_bits;
    const unsigned reduced_bits = K_CONTIGUOUS ? lanes - 1 : THREADS - lanes;
    int output = int(K_CONTIGUOUS ? blockIdx.x * rows + row : (blockIdx.x * lanes + lane) * VECTOR);
    int product = (int)blockIdx.z * params.products;
    if (params.products > 1) { // spare threads are left with an output past the end
        const int nth =
            min(output / matrix.side, min(params.products, params.p.batch - product) - 1);
        product += nth;
        output -= nth * matrix.side;
    }
    const int step = int(K_CONTIGUOUS ? lanes * VECTOR : rows);
    const int64_t start = blockIdx.y * params.slice_k,
                  q = start + (K_CONTIGUOUS ? lane * VECTOR : row);
    KIterator along_k = {address(matrix, output, q) + product * matrix.batch_stride,
                         address(vectors, 0, q) + product * vectors.batch_stride,
                         K_CONTIGUOUS ? step : step * matrix.ld,
                         vectors.k_contiguous ? step : step * vectors.ld,
                         output < matrix.side ? min(start + params.slice_k, matrix.k) - q : 0,
                         step};

#pragma unroll 1
    for (int vector = 0; vector < vectors.side;
         vector++, along_k.x += vectors.k_contiguous ? vectors.ld : 1) {
        const bool along_row = params.from.b_is_wide;
        const BiasActivation<OUTPUTS> fused(params.p, product, along_row ? output : vector,
                                            along_row);
        float acc[OUTPUTS] = {};
        if (params.read_once)
            multiply<VECTOR, IS_SHORT, true>(along_k, acc);
        else
            multiply<VECTOR, IS_SHORT, false>(along_k, acc);
        reduce_threads(acc, reduced_bits);
        if ((threadIdx.x & reduced_bits) || output >= matrix.side) continue;
        store_outputs(params, product, output, vector, acc, fused);
    }
}

using Kernel = void (*)(Params);

template <int VECTOR, bool K_CONTIGUOUS>
Kernel kernel_for(bool is_short, bool plain) {
    if (is_short)
        return plain ? matrix_vector<VECTOR, K_CONTIGUOUS, true, true>
                     : matrix_vector<VECTOR, K_CONTIGUOUS, true, false>;
    return plain ? matrix_vector<VECTOR, K_CONTIGUOUS, false, true>
                 : matrix_vector<VECTOR, K_CONTIGUOUS, false, false>;
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    const OperandPair from = operand_pair(*p, p->n > p->m);
    const BatchedOperand &matrix = from.wide, &vectors = from.thin;
    // The plan for a dot product assumes dense vectors. Otherwise each thread is a row of its own.
    const int lane_bits = matrix.side == 1 && !matrix.k_contiguous ? 0 : p->plan.variant;
    const bool vectorized =
        can_vectorize(matrix) &&
        (!matrix.k_contiguous || (vectors.k_contiguous && can_vectorize(vectors)));
    const int rows = THREADS >> lane_bits, cols = (vectorized ? 4 : 1) << lane_bits;
    const int outputs = matrix.k_contiguous ? rows : cols,
              block_k = matrix.k_contiguous ? cols : rows;
    const int64_t slice_k = min(rungs_slice_k(p->k, p->plan.slices), p->k);
    const bool is_short = matrix_vector_is_short(
        slice_k, block_k, matrix_vector_loads(vectorized, matrix.k_contiguous));
    const auto by_layout = matrix.k_contiguous
                               ? (vectorized ? kernel_for<4, true> : kernel_for<1, true>)
                               : (vectorized ? kernel_for<4, false> : kernel_for<1, false>);
    const Kernel kernel = by_layout(is_short, is_plain(*p));
    const int products = matrix_vector_products(p, outputs);
    const bool read_once = vectors.side == 1 && is_read_once(matrix, 1, *p, *gpu);
    const Params params = {from, read_once, slice_k, lane_bits, products, *p};
    const dim3 grid(ceil_div(matrix.side, outputs), p->plan.slices, ceil_div(p->batch, products));
    const cudaError_t error = launch(kernel, {grid, THREADS, stream}, params);
    return error == cudaSuccess ? reduce_split_k<double>(*p, *gpu, stream) : error;
}

} // namespace

RUNGS_KERNEL(matrix_vector) = {
    .name = "matrix-vector",
    .idea = "for m or n of 1: read the matrix once, with many loads in flight",
    .math = "fp32",
    .takes_batches = true,
    .estimate = rungs_estimate_matrix_vector,
    .workspace_bytes = split_k_workspace_bytes<double>,
    .launch = run,
};
