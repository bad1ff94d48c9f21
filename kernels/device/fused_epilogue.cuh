// What rungs_sgemm_with_epilogue adds to alpha and beta: a C apart from the output, a bias and an
// activation. Applying them while the outputs are in registers saves a pass through memory.
#pragma once
#include <cuda_runtime.h>
#include <type_traits>

#include "device/epilogue.cuh"

// What beta scales, for the output at this address. T is a float, or a vector of them.
template <typename T>
__device__ inline const T &old_c(const rungs_problem &p, const T *output) {
    return *(const T *)((const char *)output + p.old_c_offset);
}

__device__ inline bool has_bias_or_activation(const rungs_problem &p) {
    return p.bias != nullptr || p.activation != RUNGS_ACTIVATION_NONE;
}

// (1 + tanh u) / 2 is 1 / (1 + e^-2u), which takes two instructions of the special function units.
__device__ inline float gelu_tanh(float x) {
    constexpr float LINEAR = -1.5957691216f, CUBIC = 0.044715f * LINEAR; // -2 sqrt(2 / pi)
    return __fdividef(x, 1.0f + __expf(x * fmaf(CUBIC, x * x, LINEAR)));
}

// For a thread whose outputs lie in COLS columns, `step` apart. It reads their bias as it is made,
// so making it early hides the latency. A column may be past C's edge.
template <int COLS>
struct BiasActivation {
    float bias[COLS] = {};

    __device__ BiasActivation(const rungs_problem &p, int product, int first_col, int step = 1) {
        if (p.bias == nullptr) return;
#pragma unroll
        for (int j = 0; j < COLS; j++)
            bias[j] = p.bias[product * p.stride_bias + min(first_col + j * step, p.n - 1)];
    }

    // `values` holds whole rows of outputs that have had alpha and beta. Each branch is taken once
    // for all of them, so a plain product pays almost nothing.
    template <typename Values>
    __device__ void apply(const rungs_problem &p, Values &values) const {
        if (!has_bias_or_activation(p)) return;
        if (p.bias != nullptr)
            for_each(values, [&](float &x, int j) { x = __fadd_rn(x, bias[j % COLS]); });
        if (p.activation == RUNGS_ACTIVATION_RELU)
            for_each(values, [](float &x, int) { x = x < 0.0f ? 0.0f : x; });
        else if (p.activation == RUNGS_ACTIVATION_GELU)
            for_each(values, [](float &x, int) { x = gelu_tanh(x); });
    }

    // Over a float, or an array of any rank. `j` is the last index.
    template <typename Values, typename Visit>
    __device__ static void for_each(Values &values, Visit visit, int j = 0) {
        if constexpr (std::is_array_v<Values>) {
#pragma unroll
            for (int i = 0; i < (int)std::extent_v<Values>; i++) for_each(values[i], visit, i);
        } else {
            visit(values, j);
        }
    }
};
