// Always leaves one group of cp.async in flight, and at the end that group is the tile it reads.
#define SGEMM_MULTIPLE_OF 16
#include <cuda_pipeline.h>

#include "../parts.cuh"

constexpr int TILE = 16;

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    __shared__ float a_tile[2][TILE][TILE];
    const int x = (int)threadIdx.x, y = (int)threadIdx.y;
    const int row = (int)blockIdx.y * TILE + y, col = (int)blockIdx.x * TILE + x;
    const auto fetch = [&](int t) {
        __pipeline_memcpy_async(&a_tile[t % 2][y][x], &a[row * k + t * TILE + x], 4); // here
        __pipeline_commit();
    };
    fetch(0);
    float sum = 0;
    for (int t = 0; t < k / TILE; t++) {
        if (t + 1 < k / TILE) fetch(t + 1);
        __pipeline_wait_prior(1);
        __syncthreads();
        for (int q = 0; q < TILE; q++)
            sum += a_tile[t % 2][y][q] * b[(t * TILE + q) * n + col]; // here
        __syncthreads();
    }
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(n / TILE, m / TILE), dim3(TILE, TILE)>>>(n, k, alpha, a, b, beta, c);
}
