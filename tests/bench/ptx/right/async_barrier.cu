// Double buffering by cuda::memcpy_async, with a cuda::barrier for each buffer.
#define SGEMM_MULTIPLE_OF 16
#include <cuda/barrier>

#include "../parts.cuh"

#ifdef __NVCC__
#pragma nv_diag_suppress static_var_with_dynamic_init // init() constructs the barriers
#endif

constexpr int TILE = 16;

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    __shared__ __align__(16) float a_tile[2][TILE][TILE];
    __shared__ __align__(16) float b_tile[2][TILE][TILE];
    __shared__ cuda::barrier<cuda::thread_scope_block> filled[2];
    const int x = (int)threadIdx.x, y = (int)threadIdx.y, steps = k / TILE;
    const int row = (int)blockIdx.y * TILE + y, col = (int)blockIdx.x * TILE + x;
    if (y == 0 && x < 2) init(&filled[x], TILE * TILE);
    __syncthreads();

    const auto fetch = [&](int t) {
        if (x % 4 != 0) return;
        const cuda::aligned_size_t<16> bytes(16);
        cuda::memcpy_async(&a_tile[t % 2][y][x], &a[row * k + t * TILE + x], bytes, filled[t % 2]);
        cuda::memcpy_async(&b_tile[t % 2][y][x], &b[(t * TILE + y) * n + col], bytes,
                           filled[t % 2]);
    };
    fetch(0);
    float sum = 0;
    for (int t = 0; t < steps; t++) {
        if (t + 1 < steps) fetch(t + 1);
        filled[t % 2].arrive_and_wait();
        for (int q = 0; q < TILE; q++) sum += a_tile[t % 2][y][q] * b_tile[t % 2][q][x];
        __syncthreads();
    }
    store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(n / TILE, m / TILE), dim3(TILE, TILE)>>>(n, k, alpha, a, b, beta, c);
}
