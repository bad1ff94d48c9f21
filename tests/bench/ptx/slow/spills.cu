// Asks for 6 blocks on an SM, which leaves 40 registers for 8x8 accumulators.
#define SGEMM_K_MULTIPLE_OF 8
#include "../parts.cuh"

constexpr int TILE = 128, DEPTH = 8, THREADS = 256;

__global__ void __launch_bounds__(THREADS, 6)
    multiply(int m, int n, int k, float alpha, const float *a, const float *b, float beta,
             float *c) {
    __shared__ float a_tile[DEPTH][TILE + 4], b_tile[DEPTH][TILE]; // padded against bank conflicts
    const int thread = (int)threadIdx.x, y = thread / 16, x = thread % 16;
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    float acc[8][8] = {};
    for (int q0 = 0; q0 < k; q0 += DEPTH) {
        for (int i = thread; i < TILE * DEPTH; i += THREADS) {
            const int row = row0 + i / DEPTH, col = col0 + i % TILE;
            a_tile[i % DEPTH][i / DEPTH] = row < m ? a[row * k + q0 + i % DEPTH] : 0;
            b_tile[i / TILE][i % TILE] = col < n ? b[(q0 + i / TILE) * n + col] : 0;
        }
        __syncthreads();
        for (int q = 0; q < DEPTH; q++)
#pragma unroll
            for (int i = 0; i < 64; i++)
                acc[i / 8][i % 8] += a_tile[q][y + i / 8 * 16] * b_tile[q][x + i % 8 * 16];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 64; i++) {
        const int row = row0 + y + i / 8 * 16, col = col0 + x + i % 8 * 16;
        if (row < m && col < n) store(c[row * n + col], alpha, acc[i / 8][i % 8], beta);
    }
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), THREADS>>>(m, n, k, alpha, a, b, beta, c);
}
