// Trusts volatile to do the work of the second barrier.
#define SGEMM_MULTIPLE_OF 16
#include "../parts.cuh"

constexpr int TILE = 16;

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    __shared__ volatile float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = (int)threadIdx.x, y = (int)threadIdx.y;
    const int row = (int)blockIdx.y * TILE + y, col = (int)blockIdx.x * TILE + x;
    float sum = 0;
    for (int q0 = 0; q0 < k; q0 += TILE) {
        a_tile[y][x] = a[row * k + q0 + x];
        b_tile[y][x] = b[(q0 + y) * n + col];
        __syncthreads();
        for (int q = 0; q < TILE; q++) sum += a_tile[y][q] * b_tile[q][x]; // here
    }
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(n / TILE, m / TILE), dim3(TILE, TILE)>>>(n, k, alpha, a, b, beta, c);
}
