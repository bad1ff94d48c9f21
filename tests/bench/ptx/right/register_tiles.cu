// float4 loads, 8x8 register tiles, and A's tile transposed in 64 KB of dynamic shared memory.
#define SGEMM_MULTIPLE_OF 128
#include "../parts.cuh"

constexpr int TILE = 128, DEPTH = 64, THREADS = 256;
constexpr int TILE_FLOATS = TILE * DEPTH, SHARED_BYTES = 2 * TILE_FLOATS * 4;

__device__ float4 load4(const float *from) {
    return *reinterpret_cast<const float4 *>(from);
}

__global__ void __launch_bounds__(THREADS)
    multiply(int n, int k, float alpha, const float *__restrict__ a, const float *__restrict__ b,
             float beta, float *c) {
    extern __shared__ __align__(16) float shared[];
    float *a_tile = shared, *b_tile = &shared[TILE_FLOATS];
    const int thread = (int)threadIdx.x, y = thread / 16 * 8, x = thread % 16 * 8;
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    float acc[8][8] = {};
    for (int q0 = 0; q0 < k; q0 += DEPTH) {
        for (int i = 4 * thread; i < TILE_FLOATS; i += 4 * THREADS) {
            const int row = i / DEPTH, q = i % DEPTH;
            const float4 four = load4(&a[(row0 + row) * k + q0 + q]);
            a_tile[q * TILE + row] = four.x;
            a_tile[(q + 1) * TILE + row] = four.y;
            a_tile[(q + 2) * TILE + row] = four.z;
            a_tile[(q + 3) * TILE + row] = four.w;
            *reinterpret_cast<float4 *>(&b_tile[i]) =
                load4(&b[(q0 + i / TILE) * n + col0 + i % TILE]);
        }
        __syncthreads();
        for (int q = 0; q < DEPTH; q++) {
            alignas(16) float a_part[8], b_part[8];
#pragma unroll
            for (int i = 0; i < 8; i += 4) {
                *reinterpret_cast<float4 *>(&a_part[i]) = load4(&a_tile[q * TILE + y + i]);
                *reinterpret_cast<float4 *>(&b_part[i]) = load4(&b_tile[q * TILE + x + i]);
            }
#pragma unroll
            for (int i = 0; i < 64; i++) acc[i / 8][i % 8] += a_part[i / 8] * b_part[i % 8];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 64; i++)
        store(c[(row0 + y + i / 8) * n + col0 + x + i % 8], alpha, acc[i / 8][i % 8], beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
    multiply<<<dim3(n / TILE, m / TILE), THREADS, SHARED_BYTES>>>(n, k, alpha, a, b, beta, c);
}
