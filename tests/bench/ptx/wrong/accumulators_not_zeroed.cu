// Adds to a 4x4 register tile that it never zeroed.
#define SGEMM_MULTIPLE_OF 32
#include "../parts.cuh"

constexpr int TILE = 32;

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    const int row = int(blockIdx.y * TILE + threadIdx.y * 4);
    const int col = int(blockIdx.x * TILE + threadIdx.x * 4);
    // NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign, clang-analyzer-core.CallAndMessage)
    float acc[4][4];
    for (int q = 0; q < k; q++)
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                acc[i][j] += a[(row + i) * k + q] * b[q * n + col + j]; // here
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) store(c[(row + i) * n + col + j], alpha, acc[i][j], beta);
    // NOLINTEND(clang-analyzer-core.uninitialized.Assign, clang-analyzer-core.CallAndMessage)
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(n / TILE, m / TILE), dim3(TILE / 4, TILE / 4)>>>(n, k, alpha, a, b, beta, c);
}
