// Producer and consumer warps on named barriers. The producers exit before a __syncthreads.
#include "../parts.cuh"

constexpr int TILE = 16, CONSUMERS = TILE * TILE, PRODUCERS = 64, THREADS = CONSUMERS + PRODUCERS;
constexpr int FULL = 1, EMPTY = 3; // two ids each, one for each buffer. __syncthreads has 0

__device__ void wait_at(int id) {
    asm volatile("bar.sync %0, %1;" : : "r"(id), "n"(THREADS) : "memory");
}

__device__ void arrive_at(int id) {
    asm volatile("bar.arrive %0, %1;" : : "r"(id), "n"(THREADS) : "memory");
}

__device__ float element(const float *matrix, int rows, int cols, int row, int col) {
    return row < rows && col < cols ? matrix[row * cols + col] : 0;
}

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    __shared__ float a_tile[2][TILE][TILE], b_tile[2][TILE][TILE], c_tile[TILE][TILE];
    const int thread = (int)threadIdx.x, steps = tiles(k, TILE);
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    if (thread >= CONSUMERS) {
        for (int t = 0; t < steps; t++) {
            if (t >= 2) wait_at(EMPTY + t % 2);
            for (int i = thread - CONSUMERS; i < TILE * TILE; i += PRODUCERS) {
                const int y = i / TILE, x = i % TILE;
                a_tile[t % 2][y][x] = element(a, m, k, row0 + y, t * TILE + x);
                b_tile[t % 2][y][x] = element(b, k, n, t * TILE + y, col0 + x);
            }
            arrive_at(FULL + t % 2);
        }
        return; // a barrier does not wait for warps that have exited
    }
    // A consumer stores the mirror image of the output that it computes, so the last barrier
    // matters.
    const int y = thread / TILE, x = thread % TILE;
    float sum = 0;
    for (int t = 0; t < steps; t++) {
        wait_at(FULL + t % 2);
        for (int q = 0; q < TILE; q++) sum += a_tile[t % 2][y][q] * b_tile[t % 2][q][x];
        if (t + 2 < steps) arrive_at(EMPTY + t % 2);
    }
    c_tile[y][x] = sum;
    __syncthreads();
    if (row0 + x < m && col0 + y < n)
        store(c[(row0 + x) * n + col0 + y], alpha, c_tile[x][y], beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), THREADS>>>(m, n, k, alpha, a, b, beta, c);
}
