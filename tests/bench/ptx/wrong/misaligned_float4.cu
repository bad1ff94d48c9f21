// Loads A by float4, though its rows are aligned only where k is a multiple of 4.
#include "../parts.cuh"

constexpr int TILE = 16;

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    const int row = int(blockIdx.y * TILE + threadIdx.y);
    const int col = int(blockIdx.x * TILE + threadIdx.x);
    if (row >= m || col >= n) return;
    float sum = 0;
    int q = 0;
    for (; q + 4 <= k; q += 4) {
        const float4 four = *reinterpret_cast<const float4 *>(&a[row * k + q]); // here
        sum += four.x * b[q * n + col] + four.y * b[(q + 1) * n + col];
        sum += four.z * b[(q + 2) * n + col] + four.w * b[(q + 3) * n + col];
    }
    for (; q < k; q++) sum += a[row * k + q] * b[q * n + col];
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), dim3(TILE, TILE)>>>(m, n, k, alpha, a, b, beta,
                                                                         c);
}
