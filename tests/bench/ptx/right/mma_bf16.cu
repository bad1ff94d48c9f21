// Inline PTX: mma.sync m16n8k16 on bfloat16, fed by ldmatrix, which transposes B.
#define SGEMM_MULTIPLE_OF 32
#define SGEMM_MATH "bf16"
#include <cuda_bf16.h>

#include "../parts.cuh"

constexpr int TILE = 32, THREADS = 128;
constexpr int PADDED = TILE + 8; // keeps the 8 rows of an ldmatrix in different banks

__device__ void load_a(unsigned (&to)[4], const __nv_bfloat16 *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row))
                 : "memory");
}

__device__ void load_b(unsigned (&to)[2], const __nv_bfloat16 *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(to[0]), "=r"(to[1])
                 : "r"((unsigned)__cvta_generic_to_shared(row))
                 : "memory");
}

__device__ void mma(float (&acc)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    __shared__ __align__(16) __nv_bfloat16 a_tile[TILE][PADDED];
    __shared__ __align__(16) __nv_bfloat16 b_tile[TILE][PADDED];
    const int lane = (int)threadIdx.x % 32, warp = (int)threadIdx.x / 32;
    const int row0 = (int)blockIdx.y * TILE, col0 = (int)blockIdx.x * TILE;
    const int y = warp / 2 * 16, x = warp % 2 * 16;
    float acc[2][4] = {};
    for (int q0 = 0; q0 < k; q0 += TILE) {
        for (int i = warp; i < TILE; i += THREADS / 32) {
            a_tile[i][lane] = __float2bfloat16(a[(row0 + i) * k + q0 + lane]);
            b_tile[i][lane] = __float2bfloat16(b[(q0 + i) * n + col0 + lane]);
        }
        __syncthreads();
        for (int q = 0; q < TILE; q += 16) {
            unsigned a_part[4], b_part[2];
            load_a(a_part, &a_tile[y + lane % 16][q + lane / 16 * 8]);
            for (int j = 0; j < 2; j++) {
                load_b(b_part, &b_tile[q + lane % 16][x + 8 * j]);
                mma(acc[j], a_part, b_part);
            }
        }
        __syncthreads();
    }
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 4; i++) {
            const int row = row0 + y + lane / 4 + i / 2 * 8;
            const int col = col0 + x + 8 * j + lane % 4 * 2 + i % 2;
            store(c[row * n + col], alpha, acc[j][i], beta);
        }
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(n / TILE, m / TILE), THREADS>>>(n, k, alpha, a, b, beta, c);
}
