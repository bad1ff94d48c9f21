// A matrix times a vector. Each element of the matrix is used once, so nothing is gained by shared
// memory or tensor cores: all that counts is to have many loads in flight. It runs on any GPU.
//
// A block's threads stand in rows along memory's contiguous direction. If that is k, a row of
// threads shares one output; otherwise a column of them does. A matrix with too few outputs to fill
// the GPU also has its k cut among blocks. Several vectors are taken one at a time.
#include "device/launch.cuh"
#include "shaped/common/operands.cuh"
#include "shaped/common/split_k.cuh"

namespace {

constexpr int THREADS = RUNGS_VECTOR_THREADS;

struct Task {
    Sources from; // the matrix is the wide one
    bool read_once;
    int64_t slice_depth;
    int lane_bits; // a row has 2^lane_bits threads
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
            return {__ldcs(from)};
        }
    }
};

// Adds the sums of the threads whose numbers differ only in these bits, into the first of them.
template <int COUNT>
__device__ void add_sharers(float (&sums)[COUNT], unsigned bits) {
    __shared__ float parts[COUNT][THREADS];
#pragma unroll 1
    for (int distance = 1; distance < 32; distance *= 2) {
        if (!(bits & distance)) continue;
#pragma unroll
        for (float &sum : sums) sum += __shfl_xor_sync(~0u, sum, distance);
    }
    if (bits < 32) return;
#pragma unroll
    for (int i = 0; i < COUNT; i++) parts[i][threadIdx.x] = sums[i];
    __syncthreads();
#pragma unroll
    for (unsigned other = 32; other < THREADS; other += 32) {
        if ((threadIdx.x & bits) || (other & ~bits)) continue;
#pragma unroll
        for (int i = 0; i < COUNT; i++) sums[i] += parts[i][threadIdx.x + other];
    }
    __syncthreads(); // before the next vector's
}

// A thread's way along k, in the matrix and in the vector.
struct Walk {
    const float *a, *x;
    int64_t a_step, x_step, k_left;
    int step;
};

// A load takes UNIT floats of the matrix: a run of k for one output, or one k for a run of outputs.
template <int UNIT, bool READ_ONCE, int OUTPUTS>
__device__ void multiply(Walk w, float (&sums)[OUTPUTS]) {
    constexpr int DEPTH = UNIT / OUTPUTS;
    constexpr int IN_FLIGHT =
        DEPTH == 1 ? 2 * RUNGS_VECTOR_LOADS : RUNGS_VECTOR_LOADS; // as registers allow
#pragma unroll 1
    for (; w.k_left > 0; w.k_left -= int64_t{IN_FLIGHT} * w.step) {
        const int k = (int)min(w.k_left, int64_t{IN_FLIGHT} * THREADS * UNIT);
        Floats<UNIT> as[IN_FLIGHT] = {};
        Floats<DEPTH> xs[IN_FLIGHT] = {};
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++, w.a += w.a_step, w.x += w.x_step) {
            if (i * w.step >= k) continue;
            as[i] = READ_ONCE ? Floats<UNIT>::read_once(w.a) : *(const Floats<UNIT> *)w.a;
            xs[i] = *(const Floats<DEPTH> *)w.x;
        }
#pragma unroll
        for (int e = 0; e < IN_FLIGHT * UNIT; e++)
            sums[e % OUTPUTS] =
                fmaf(as[e / UNIT].at[e % UNIT], xs[e / UNIT].at[e % DEPTH], sums[e % OUTPUTS]);
    }
}

__device__ void finish(const Task &task, int line, int vector, float sum) {
    const rungs_problem &p = task.p;
    const int64_t row = task.from.b_is_wide ? vector : line,
                  col = task.from.b_is_wide ? line : vector;
    float *c = p.c + (blockIdx.z * p.stride_c + row * p.ldc + col);
    if (p.plan.slices > 1)
        slice_sums(p, (int)blockIdx.z, (int)blockIdx.y)[row * p.n + col] = sum;
    else
        *c = p.beta == 0.0f ? p.alpha * sum : fmaf(p.beta, *c, p.alpha * sum);
}

// The grid is (outputs, slice, product). Without the bound of 2 blocks, the compiler saves
// registers by making each load wait for the one before.
template <int UNIT, bool K_CONTIGUOUS>
__global__ __launch_bounds__(THREADS, 2) void matrix_vector(Task task) {
    constexpr int OUTPUTS = K_CONTIGUOUS ? 1 : UNIT;
    let_sums_start();
    Source matrix = task.from.wide, vectors = task.from.thin;
    matrix.k_contiguous = K_CONTIGUOUS; // as it was, but now the compiler knows
    vectors.k_contiguous |= UNIT > OUTPUTS;

    const unsigned lanes = 1 << task.lane_bits, rows = THREADS >> task.lane_bits;
    const unsigned lane = threadIdx.x & (lanes - 1), row = threadIdx.x >> task.lane_bits;
    const unsigned sharer_bits = K_CONTIGUOUS ? lanes - 1 : THREADS - lanes;
    const int line =
        int(K_CONTIGUOUS ? blockIdx.x * rows + row : (blockIdx.x * lanes + lane) * UNIT);
    const int step = int(K_CONTIGUOUS ? lanes * UNIT : rows);
    const int64_t start = blockIdx.y * task.slice_depth,
                  q = start + (K_CONTIGUOUS ? lane * UNIT : row);
    Walk walk = {address(matrix, line, q) + blockIdx.z * matrix.batch_stride,
                 address(vectors, 0, q) + blockIdx.z * vectors.batch_stride,
                 K_CONTIGUOUS ? step : step * matrix.ld,
                 vectors.k_contiguous ? step : step * vectors.ld,
                 line < matrix.side ? min(start + task.slice_depth, matrix.k) - q : 0,
                 step};

#pragma unroll 1
    for (int vector = 0; vector < vectors.side;
         vector++, walk.x += vectors.k_contiguous ? vectors.ld : 1) {
        float sums[OUTPUTS] = {};
        if (task.read_once)
            multiply<UNIT, true>(walk, sums);
        else
            multiply<UNIT, false>(walk, sums);
        add_sharers(sums, sharer_bits);
        if ((threadIdx.x & sharer_bits) || line >= matrix.side) continue;
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) finish(task, line + i, vector, sums[i]);
    }
}

bool in_fours(const Source &x) {
    return rows_aligned(x.data, x.ld) && x.batch_stride % 4 == 0 &&
           (x.k_contiguous ? x.k : x.side) % 4 == 0;
}

cudaError_t run(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    const Sources from = sources(*p, p->n > p->m);
    const Source &matrix = from.wide, &vectors = from.thin;
    // The plan for a single line assumes that it is dense. If it is not, its threads need a row
    // each.
    const int lane_bits = matrix.side == 1 && !matrix.k_contiguous ? 0 : p->plan.variant;
    const Task task = {from, vectors.side == 1 && is_read_once(matrix, 1, *p, *gpu),
                       rungs_slice_depth(p->k, p->plan.slices), lane_bits, *p};
    const bool fours =
        in_fours(matrix) && (!matrix.k_contiguous || (vectors.k_contiguous && in_fours(vectors)));
    const auto kernel = matrix.k_contiguous
                            ? (fours ? matrix_vector<4, true> : matrix_vector<1, true>)
                            : (fours ? matrix_vector<4, false> : matrix_vector<1, false>);
    const int lines =
        matrix.k_contiguous ? THREADS >> task.lane_bits : (fours ? 4 : 1) << task.lane_bits;
    const dim3 grid(ceil_div(matrix.side, lines), p->plan.slices, p->batch);
    const cudaError_t error = launch(kernel, {grid, THREADS, stream}, task);
    return error == cudaSuccess ? add_slices(*p, *gpu, stream) : error;
}

} // namespace

RUNGS_KERNEL(matrix_vector) = {
    .name = "matrix-vector",
    .idea = "for a side of 1: read the matrix once, with many loads in flight",
    .math = "fp32",
    .takes_batches = true,
    .estimate = rungs_estimate_matrix_vector,
    .workspace_bytes = slices_workspace_bytes,
    .launch = run,
};
