// Three stages of 16-byte cp.async, which fills with zeros past the edges.
#define SGEMM_N_MULTIPLE_OF 4
#define SGEMM_K_MULTIPLE_OF 4
#include <cuda_pipeline.h>

#include "../parts.cuh"

constexpr int TILE = 16, STAGES = 3;

__device__ void copy4(float *to, const float *matrix, int rows, int cols, int row, int col) {
    if (row < rows && col < cols)
        __pipeline_memcpy_async(to, &matrix[row * cols + col], 16);
    else
        __pipeline_memcpy_async(to, matrix, 16, 16);
}

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    __shared__ __align__(16) float a_tile[STAGES][TILE][TILE];
    __shared__ __align__(16) float b_tile[STAGES][TILE][TILE];
    const int x = (int)threadIdx.x, y = (int)threadIdx.y, steps = tiles(k, TILE);
    const int row = (int)blockIdx.y * TILE + y, col = (int)blockIdx.x * TILE + x;
    const auto fetch = [&](int t) {
        if (t < steps && x % 4 == 0) {
            copy4(&a_tile[t % STAGES][y][x], a, m, k, row, t * TILE + x);
            copy4(&b_tile[t % STAGES][y][x], b, k, n, t * TILE + y, col);
        }
        __pipeline_commit(); // even an empty group, so that every wait counts the same
    };
    for (int t = 0; t < STAGES - 1; t++) fetch(t);
    float sum = 0;
    for (int t = 0; t < steps; t++) {
        __pipeline_wait_prior(STAGES - 2);
        __syncthreads(); // also frees the stage of tile t - 1, which is filled next
        fetch(t + STAGES - 1);
        for (int q = 0; q < TILE; q++) sum += a_tile[t % STAGES][y][q] * b_tile[t % STAGES][q][x];
    }
    if (row < m && col < n) store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    const dim3 grid(tiles(n, TILE), tiles(m, TILE));
    multiply<<<grid, dim3(TILE, TILE)>>>(m, n, k, alpha, a, b, beta, c);
}
