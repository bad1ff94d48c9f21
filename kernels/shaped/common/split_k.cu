#include "shaped/common/split_k.cuh"

#include "device/launch.cuh"

namespace {

constexpr int THREADS = 256, IN_FLIGHT = 8;

// With many slices, neighbouring threads share an output: 2^sharer_bits of them.
__global__ void add_up_slices(rungs_problem p, int sharer_bits) {
    const int64_t outputs = (int64_t)p.m * p.n;
    const unsigned output = (blockIdx.x * THREADS + threadIdx.x) >> sharer_bits;
    const int sharers = 1 << sharer_bits, sharer = (int)threadIdx.x & (sharers - 1);
    const int product = (int)blockIdx.y, slices = output < outputs ? p.plan.slices : 0;
    float *c = p.c + (product * p.stride_c + output / p.n * p.ldc + output % p.n);
    const double *sums = slice_sums(p, product, 0) + output;
    if (TARGET_IS_HOPPER) wait_for_previous_kernel();

    const bool stores = slices > 0 && sharer == 0;
    const float old = stores && p.beta != 0.0f ? *c : 0.0f;
    double sum = 0;
#pragma unroll 1
    for (int first = sharer; first < slices; first += IN_FLIGHT * sharers) {
        double parts[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            const int slice = first + i * sharers;
            parts[i] = slice < slices ? sums[slice * outputs] : 0;
        }
#pragma unroll
        for (const double part : parts) sum += part;
    }
#pragma unroll 1
    for (int distance = 1; distance < sharers; distance *= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    if (stores) *c = round_output(p, sum, old);
}

bool is_needed(const rungs_plan &plan) {
    return plan.slices > 1 && plan.cluster <= 1;
}

} // namespace

size_t slices_workspace_bytes(const rungs_problem *p, const rungs_gpu * /*gpu*/) {
    if (!is_needed(p->plan)) return 0;
    return sizeof(double) * p->batch * p->plan.slices * p->m * p->n;
}

cudaError_t add_slices(const rungs_problem &p, const rungs_gpu &gpu, cudaStream_t stream) {
    if (!is_needed(p.plan)) return cudaSuccess;
    int sharer_bits = 0;
    while (sharer_bits < 5 && IN_FLIGHT << sharer_bits < p.plan.slices) sharer_bits++;
    const dim3 grid(ceil_div(p.m * p.n << sharer_bits, THREADS), p.batch);
    return launch(add_up_slices, {grid, THREADS, stream, 0, gpu.capability == 90}, p, sharer_bits);
}
