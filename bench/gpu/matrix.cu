#include "gpu/matrix.h"

#include "core/distributions.cuh"
#include "device/launch.cuh"

namespace {

constexpr unsigned POISON = 0x7fc0dead; // a NaN that arithmetic on numbers never makes
constexpr int THREADS = 128;

template <typename Visit>
__device__ void for_each_float(const matrix &x, Visit visit) {
    const int64_t step = (int64_t)gridDim.x * THREADS;
    for (int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x; i < x.floats; i += step) visit(i);
}

// Atomics on one address serialise, so each block reduces first, and one thread reports.
template <typename Part, typename Merge>
__device__ bool merge_into_first_thread(Part &mine, Merge merge) {
    __shared__ Part parts[THREADS];
    parts[threadIdx.x] = mine;
    __syncthreads();
    if (threadIdx.x != 0) return false;
    for (int i = 1; i < THREADS; i++) merge(mine, parts[i]);
    return true;
}

__device__ uint64_t random_bits(uint64_t seed, int64_t matrix, int64_t first, int64_t second) {
    return scramble(scramble(scramble(seed) + ((uint64_t)matrix << 32) + first) + second);
}

__device__ Entry entry_at(const fill_spec &how, const storage &stored, const position &at) {
    const bool in_a = how.role == MATRIX_A;
    const int64_t row = row_at(&stored, at), col = col_at(&stored, at);
    const int64_t mn = in_a ? row : col, k = in_a ? col : row;
    return {in_a, mn, k, random_bits(how.seed, at.matrix, mn, k),
            random_bits(how.problem_seed, at.matrix, 0, -1)};
}

__device__ float hard_entry(const fill_spec &how, const storage &stored, const position &at) {
    return distribution_entry(how.distribution, how.size, entry_at(how, stored, at));
}

// The high bits are scaled to the range, since a 64-bit remainder would cost more than all the
// rest.
__device__ float small_integer(const fill_spec &how, const position &at) {
    const uint64_t bits = random_bits(how.seed, at.matrix, at.outer, at.inner);
    const float size = (float)(1 + (int)((bits >> 32) * how.range >> 32));
    return bits & 1 ? size : -size;
}

__global__ void fill(matrix x, fill_spec how) {
    for_each_float(x, [&](int64_t i) {
        const position at = locate(&x, i);
        float &value = x.allocation[i];
        switch (at.is_element ? how.kind : FILL_POISON) {
        case FILL_POISON: value = __uint_as_float(POISON); break;
        case FILL_KEEP: break;
        case FILL_SIGNED: value = 1.0f - 2.0f * value; break;
        case FILL_INTEGERS: value = small_integer(how, at); break;
        case FILL_DISTRIBUTION: value = hard_entry(how, x.stored, at); break;
        case FILL_FORMULA: value = (float)formula_at(&how.formula, &x.stored, at); break;
        }
    });
}

// A warp takes a row of op(A), and sums it in the same order in every layout.
__global__ void finish_softmax_gradient(matrix x, fill_spec how) {
    const storage &s = x.stored;
    const int64_t warps = (int64_t)gridDim.x * THREADS / 32, rows = s.matrices * how.size.m;
    for (int64_t i = ((int64_t)blockIdx.x * THREADS + threadIdx.x) / 32; i < rows; i += warps) {
        const auto for_each_of_lane = [&](auto visit) {
            const int64_t row = i % how.size.m;
            for (int64_t q = threadIdx.x % 32; q < how.size.k; q += 32) {
                const position at = {i / how.size.m, s.by_rows ? row : q, s.by_rows ? q : row};
                visit(at, x.data[at.matrix * s.stride + at.outer * s.ld + at.inner]);
            }
        };
        double sum = 0;
        for_each_of_lane([&](const position &, float value) { sum += value; });
        for (int distance = 16; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(~0u, sum, distance);
        for_each_of_lane([&](const position &at, float &value) {
            value = softmax_gradient_entry(entry_at(how, s, at), how.size, value, sum);
        });
    }
}

__global__ void widen(matrix x, bool absolute, double *dense) {
    for_each_float(x, [&](int64_t i) {
        const position at = locate(&x, i);
        if (!at.is_element) return;
        float value = x.allocation[i];
        if (absolute) value = isfinite(value) ? fabsf(value) : 0.0f;
        dense[dense_index(&x.stored, at)] = value;
    });
}

__device__ double activate(rungs_activation activation, double x) {
    constexpr double SQRT_2_OVER_PI = 0.7978845608028654;
    if (activation == RUNGS_ACTIVATION_RELU) return x < 0 ? 0 : x;
    if (activation != RUNGS_ACTIVATION_GELU) return x;
    return x / 2 * (1 + tanh(SQRT_2_OVER_PI * (x + 0.044715 * x * x * x)));
}

__global__ void apply_epilogue(matrix x, matrix bias, rungs_activation activation, bool absolute,
                               double *dense) {
    for_each_float(x, [&](int64_t i) {
        const position at = locate(&x, i);
        if (!at.is_element) return;
        const double more = bias.data ? bias.data[at.matrix * bias.stored.stride + at.inner] : 0;
        double &value = dense[dense_index(&x.stored, at)];
        value = absolute ? value + fabs(more) : activate(activation, value + more);
    });
}

__device__ void add_error(comparison &total, double got, double want, double magnitude) {
    const double error = isfinite(got) ? fabs(got - want) : (double)INFINITY;
    const counter units = __float_as_uint((float)(error / (0x1p-24 * magnitude + 0x1p-149)));
    total.finite++;
    total.squared_error += error * error;
    total.squared_expected += want * want;
    if (units > total.worst_error) total.worst_error = units;
}

__device__ void add_comparison(comparison &total, const comparison &more) {
    total.compared += more.compared;
    total.outside_bound += more.outside_bound;
    total.guards_changed += more.guards_changed;
    total.first_outside = max(total.first_outside, more.first_outside);
    total.finite += more.finite;
    total.worst_error = max(total.worst_error, more.worst_error);
    total.squared_error += more.squared_error;
    total.squared_expected += more.squared_expected;
}

__global__ void compare(matrix x, expectation expected, comparison *found) {
    comparison mine = {};
    for_each_float(x, [&](int64_t i) {
        const position at = locate(&x, i);
        if (!at.is_element) {
            mine.guards_changed += __float_as_uint(x.allocation[i]) != POISON;
            return;
        }
        const int64_t dense = dense_index(&x.stored, at);
        const double want =
            expected.values ? expected.values[dense] : formula_at(&expected.formula, &x.stored, at);
        const double magnitude = expected.magnitudes ? expected.magnitudes[dense] : 0.0;
        if (is_exempt(magnitude)) return;
        const double got = x.allocation[i];
        if (!is_acceptable(expected.bound, got, want, magnitude) && mine.outside_bound++ == 0)
            mine.first_outside = ~(counter)i;
        mine.compared++;
        if (isfinite(want)) add_error(mine, got, want, magnitude);
    });
    if (!merge_into_first_thread(mine, add_comparison)) return;
    atomicAdd(&found->compared, mine.compared);
    atomicAdd(&found->outside_bound, mine.outside_bound);
    atomicAdd(&found->guards_changed, mine.guards_changed);
    atomicMax(&found->first_outside, mine.first_outside);
    atomicAdd(&found->finite, mine.finite);
    atomicMax(&found->worst_error, mine.worst_error);
    atomicAdd(&found->squared_error, mine.squared_error);
    atomicAdd(&found->squared_expected, mine.squared_expected);
}

// Each float is mixed with its position, so that moving floats changes the sum too.
__global__ void checksum(matrix x, counter *sum) {
    counter mine = 0;
    for_each_float(
        x, [&](int64_t i) { mine += scramble(scramble(i) + __float_as_uint(x.allocation[i])); });
    if (merge_into_first_thread(mine, [](counter &to, counter more) { to += more; }))
        atomicAdd(sum, mine);
}

Launch over(const matrix *x, cudaStream_t stream) {
    constexpr int64_t FLOATS_A_THREAD = 32, MOST_BLOCKS = 2048;
    const int64_t blocks = x->floats / (THREADS * FLOATS_A_THREAD) + 1;
    return {dim3((unsigned)(blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS)), THREADS, stream};
}

} // namespace

cudaError_t matrix_fill(const matrix *x, const fill_spec *how, cudaStream_t stream) {
    const cudaError_t error = launch(fill, over(x, stream), *x, *how);
    const bool is_gradient = how->kind == FILL_DISTRIBUTION && how->role == MATRIX_A &&
                             how->distribution == INPUT_SOFTMAX_GRADIENT;
    if (error != cudaSuccess || !is_gradient) return error;
    return launch(finish_softmax_gradient, over(x, stream), *x, *how);
}

cudaError_t matrix_widen(const matrix *x, bool absolute, double *dense, cudaStream_t stream) {
    return launch(widen, over(x, stream), *x, absolute, dense);
}

cudaError_t matrix_compare(const matrix *x, const expectation *expected, comparison *found,
                           cudaStream_t stream) {
    return launch(compare, over(x, stream), *x, *expected, found);
}

cudaError_t matrix_apply_epilogue(const matrix *x, const matrix *bias, rungs_activation activation,
                                  bool absolute, double *dense, cudaStream_t stream) {
    return launch(apply_epilogue, over(x, stream), *x, *bias, activation, absolute, dense);
}

cudaError_t matrix_checksum(const matrix *x, counter *sum, cudaStream_t stream) {
    return launch(checksum, over(x, stream), *x, sum);
}
