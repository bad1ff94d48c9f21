// Its index wraps round before it can reach k. The counter makes the compiler keep the loop.
#include "../parts.cuh"

constexpr int TILE = 16;

__device__ unsigned terms;

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    const int row = int(blockIdx.y * TILE + threadIdx.y);
    const int col = int(blockIdx.x * TILE + threadIdx.x);
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int q = 0; q < k; q = (q + 1) % k) { // here
        sum += a[row * k + q] * b[q * n + col];
        atomicAdd(&terms, 1u);
    }
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), dim3(TILE, TILE)>>>(m, n, k, alpha, a, b, beta,
                                                                         c);
}
