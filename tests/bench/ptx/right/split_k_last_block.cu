// Split-K into a workspace, where a tile's last block adds the slices. Scales are __constant__.
#include "../parts.cuh"

constexpr int TILE = 16, SLICES = 4;

struct Scales {
    float alpha, beta;
};

__constant__ Scales scales;

__global__ void multiply(int m, int n, int k, const float *a, const float *b, float *c,
                         volatile float *slices, unsigned *finished) {
    __shared__ bool is_last;
    const int row = int(blockIdx.y * TILE + threadIdx.y),
              col = int(blockIdx.x * TILE + threadIdx.x);
    const int slice = (int)blockIdx.z;
    const bool exists = row < m && col < n;
    if (exists) {
        float sum = 0;
        for (int q = k * slice / SLICES; q < k * (slice + 1) / SLICES; q++)
            sum += a[row * k + q] * b[q * n + col];
        slices[(slice * m + row) * n + col] = sum;
    }
    __threadfence(); // the slice must be visible before it is counted
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        is_last = atomicAdd(&finished[blockIdx.y * gridDim.x + blockIdx.x], 1u) == SLICES - 1;
        __threadfence(); // and the count must be read before the other slices are
    }
    __syncthreads();
    if (!is_last || !exists) return;
    float total = 0;
    for (int s = 0; s < SLICES; s++) total += slices[(s * m + row) * n + col];
    store(c[row * n + col], scales.alpha, total, scales.beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    const Scales given = {alpha, beta};
    cudaMemcpyToSymbol(scales, &given, sizeof given);
    const dim3 grid(tiles(n, TILE), tiles(m, TILE), SLICES);
    const size_t counter_bytes = sizeof(unsigned) * grid.x * grid.y;
    float *slices = nullptr;
    unsigned *finished = nullptr;
    cudaMallocAsync(&slices, sizeof(float) * SLICES * m * n, nullptr);
    cudaMallocAsync(&finished, counter_bytes, nullptr);
    cudaMemsetAsync(finished, 0, counter_bytes);
    multiply<<<grid, dim3(TILE, TILE)>>>(m, n, k, a, b, c, slices, finished);
    cudaFreeAsync(slices, nullptr);
    cudaFreeAsync(finished, nullptr);
}
