// Threads past the edge of C skip the barriers, and with them their share of the tiles.
#include "../parts.cuh"

constexpr int TILE = 16;

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = (int)threadIdx.x, y = (int)threadIdx.y;
    const int row = (int)blockIdx.y * TILE + y, col = (int)blockIdx.x * TILE + x;
    if (row < m && col < n) {
        float sum = 0;
        for (int q0 = 0; q0 < k; q0 += TILE) {
            a_tile[y][x] = q0 + x < k ? a[row * k + q0 + x] : 0;
            b_tile[y][x] = q0 + y < k ? b[(q0 + y) * n + col] : 0;
            __syncthreads();
            for (int q = 0; q < TILE; q++) sum += a_tile[y][q] * b_tile[q][x]; // here
            __syncthreads();
        }
        store(c[row * n + col], alpha, sum, beta);
    }
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), dim3(TILE, TILE)>>>(m, n, k, alpha, a, b, beta,
                                                                         c);
}
