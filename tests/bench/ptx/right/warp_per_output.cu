// A warp for each output: shuffles, a ballot, cooperative groups, a call, assert and printf.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>

#include "../parts.cuh"

namespace cg = cooperative_groups;

constexpr int WARPS = 4;
constexpr unsigned ALL_LANES = 0xffffffff;

struct Dot {
    const float *row, *column;
    int stride, q;
    float sum;
};

__device__ __noinline__ Dot add_term(Dot dot) {
    dot.sum += dot.row[dot.q] * dot.column[(size_t)dot.q * dot.stride];
    dot.q += 32;
    return dot;
}

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    assert(blockDim.x == 32 * WARPS);
    if (m == 1 && n == 1 && k == 1 && blockIdx.x == 0 && threadIdx.x == 0)
        printf("m is %d, alpha is %.2f, name is %s\n", m, alpha, "dot");
    const int lane = (int)threadIdx.x % 32, output = int(blockIdx.x * WARPS + threadIdx.x / 32);
    const auto eight = cg::tiled_partition<8>(cg::this_thread_block());
    if (output >= m * n) return; // a whole warp at a time

    Dot dot = {&a[size_t(output / n) * k], &b[output % n], n, lane, 0};
    while (__ballot_sync(ALL_LANES, dot.q < k) != 0)
        if (dot.q < k) dot = add_term(dot);
    float sum = dot.sum;
    sum += __shfl_xor_sync(ALL_LANES, sum, 16);
    sum += __shfl_down_sync(ALL_LANES, sum, 8);
    for (int distance = 4; distance > 0; distance /= 2) sum += eight.shfl_down(sum, distance);
    if (lane == 0) store(c[output], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<tiles(m * n, WARPS), 32 * WARPS>>>(m, n, k, alpha, a, b, beta, c);
}
