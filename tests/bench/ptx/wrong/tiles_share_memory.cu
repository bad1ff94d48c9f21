// Declares two arrays of dynamic shared memory, which both start at its first byte.
#define SGEMM_MULTIPLE_OF 16
#include "../parts.cuh"

constexpr int TILE = 16;

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    extern __shared__ float a_tile[][TILE], b_tile[][TILE];
    const int x = (int)threadIdx.x, y = (int)threadIdx.y;
    const int row = (int)blockIdx.y * TILE + y, col = (int)blockIdx.x * TILE + x;
    float sum = 0;
    for (int q0 = 0; q0 < k; q0 += TILE) {
        a_tile[y][x] = a[row * k + q0 + x];
        b_tile[y][x] = b[(q0 + y) * n + col];
        __syncthreads();
        for (int q = 0; q < TILE; q++) sum += a_tile[y][q] * b_tile[q][x];
        __syncthreads();
    }
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    const size_t bytes = sizeof(float) * 2 * TILE * TILE;
    multiply<<<dim3(n / TILE, m / TILE), dim3(TILE, TILE), bytes>>>(n, k, alpha, a, b, beta, c);
}
