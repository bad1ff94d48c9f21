#include "shaped/common/split_k.cuh"

#include "device/batch.cuh"
#include "device/fused_epilogue.cuh"
#include "device/launch.cuh"

namespace {

constexpr int THREADS = 256, IN_FLIGHT = 8;

// With many slices, neighbouring threads share an output: 2^lane_bits of them.
template <typename T>
__global__ void split_k_reduction(rungs_problem p, int lane_bits) {
    const int64_t outputs = (int64_t)p.m * p.n;
    const unsigned output = (blockIdx.x * THREADS + threadIdx.x) >> lane_bits;
    const int lanes = 1 << lane_bits, lane = (int)threadIdx.x & (lanes - 1);
    const int product = (int)blockIdx.y, slices = output < outputs ? p.plan.slices : 0;
    float *c = c_of(p, product) + (output / p.n * p.ldc + output % p.n);
    const T *first_partial = split_k_partials<T>(p, product, 0) + output;
    if (TARGET_IS_HOPPER) grid_dependency_wait();

    const bool stores = slices > 0 && lane == 0;
    const float old = stores && p.beta != 0.0f ? old_c(p, c) : 0.0f;
    const BiasActivation<1> fused(p, product, int(output % p.n));
    T sum = 0;
#pragma unroll 1
    for (int first = lane; first < slices; first += IN_FLIGHT * lanes) {
        T partials[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            const int slice = first + i * lanes;
            partials[i] = slice < slices ? first_partial[slice * outputs] : 0;
        }
#pragma unroll
        for (const T partial : partials) sum += partial;
    }
#pragma unroll 1
    for (int distance = 1; distance < lanes; distance *= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    float value = output_of(p, sum, old);
    fused.apply(p, value);
    if (stores) *c = value;
}

bool is_needed(const rungs_plan &plan) {
    return plan.slices > 1 && plan.cluster <= 1;
}

} // namespace

template <typename T>
size_t split_k_workspace_bytes(const rungs_problem *p, const rungs_gpu * /*gpu*/) {
    if (!is_needed(p->plan)) return 0;
    return sizeof(T) * p->batch * p->plan.slices * p->m * p->n;
}

template <typename T>
cudaError_t reduce_split_k(const rungs_problem &p, const rungs_gpu &gpu, cudaStream_t stream) {
    if (!is_needed(p.plan)) return cudaSuccess;
    int lane_bits = 0;
    while (lane_bits < 5 && IN_FLIGHT << lane_bits < p.plan.slices) lane_bits++;
    const dim3 grid(ceil_div(p.m * p.n << lane_bits, THREADS), p.batch);
    return launch(split_k_reduction<T>, {grid, THREADS, stream, 0, gpu.capability == 90}, p,
                  lane_bits);
}

template size_t split_k_workspace_bytes<float>(const rungs_problem *, const rungs_gpu *);
template size_t split_k_workspace_bytes<double>(const rungs_problem *, const rungs_gpu *);
template cudaError_t reduce_split_k<float>(const rungs_problem &, const rungs_gpu &, cudaStream_t);
template cudaError_t reduce_split_k<double>(const rungs_problem &, const rungs_gpu &, cudaStream_t);
