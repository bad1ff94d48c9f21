// Split-K whose first slice clears C while the others add to it. Right if FIXED is defined.
#define SGEMM_NO_ALPHA_BETA 1
#include "../parts.cuh"

constexpr int TILE = 16, SLICE = 128;

__global__ void multiply(int m, int n, int k, const float *a, const float *b, float *c) {
    const int row = int(blockIdx.y * TILE + threadIdx.y);
    const int col = int(blockIdx.x * TILE + threadIdx.x);
    if (row >= m || col >= n) return;
    const int first = (int)blockIdx.z * SLICE;
#ifndef FIXED
    if (first == 0) c[row * n + col] = 0; // here
#endif
    float sum = 0;
    for (int q = first; q < first + SLICE && q < k; q++) sum += a[row * k + q] * b[q * n + col];
    atomicAdd(&c[row * n + col], sum); // here
}

void sgemm(int m, int n, int k, float, const float *a, const float *b, float, float *c) {
#ifdef FIXED
    cudaMemsetAsync(c, 0, sizeof(float) * m * n);
#endif
    const dim3 grid(tiles(n, TILE), tiles(m, TILE), tiles(k, SLICE));
    multiply<<<grid, dim3(TILE, TILE)>>>(m, n, k, a, b, c);
}
