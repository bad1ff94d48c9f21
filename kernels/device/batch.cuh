// Finding one product's matrices in a batch, which has either strides or arrays of pointers.
#pragma once
#include "device/ptx.cuh"
#include "rungs_kernel.h"

template <typename T>
__device__ inline T *matrix_of(T *first, int64_t stride, T *const *array, int product) {
    return in_global_memory(array != nullptr ? array[product] : first + product * stride);
}

__device__ inline const float *a_of(const rungs_problem &p, int product) {
    return matrix_of(p.a, p.stride_a, p.a_array, product);
}

__device__ inline const float *b_of(const rungs_problem &p, int product) {
    return matrix_of(p.b, p.stride_b, p.b_array, product);
}

__device__ inline float *c_of(const rungs_problem &p, int product) {
    return matrix_of(p.c, p.stride_c, p.c_array, product);
}
