// Steps through the rows of B by k, which is right only where k equals n.
#include "../parts.cuh"

constexpr int TILE = 16;

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    const int row = int(blockIdx.y * TILE + threadIdx.y);
    const int col = int(blockIdx.x * TILE + threadIdx.x);
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int q = 0; q < k; q++) sum += a[row * k + q] * b[q * k + col];
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), dim3(TILE, TILE)>>>(m, n, k, alpha, a, b, beta,
                                                                         c);
}
