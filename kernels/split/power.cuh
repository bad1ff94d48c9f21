// Powers of two that may be too large or too small for a float.
#pragma once
#include <cuda_runtime.h>

namespace split {

// Held as two factors of about the same size. Applied one after the other, they overflow or
// underflow only where the whole power would.
struct PowerOfTwo {
    float first, second;

    __device__ float times(float x) const { return x * first * second; }
};

// For exponents from -252 to 252.
__device__ inline PowerOfTwo power_of_two(int exponent) {
    const auto factor = [](int e) { return __uint_as_float((unsigned)(e + 127) << 23); };
    return {factor(exponent >> 1), factor((exponent + 1) >> 1)};
}

__device__ inline PowerOfTwo operator*(const PowerOfTwo &x, const PowerOfTwo &y) {
    return {x.first * y.first, x.second * y.second};
}

} // namespace split
