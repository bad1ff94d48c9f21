// WMMA on TF32 from shared memory, with B's tile column-major and C staged there too. Any shape.
#define SGEMM_MATH "tf32"
#include <mma.h>

#include "../parts.cuh"

namespace wmma = nvcuda::wmma;

constexpr int TILE = 32, THREADS = 128;

template <typename Fragment>
__device__ void load_rounded(Fragment &part, const float *from) {
    wmma::load_matrix_sync(part, from, TILE);
    for (int i = 0; i < part.num_elements; i++) part.x[i] = wmma::__float_to_tf32(part.x[i]);
}

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    __shared__ __align__(32) float a_tile[TILE][TILE];
    __shared__ __align__(32) float b_tile[TILE][TILE];
    __shared__ __align__(32) float c_tile[TILE][TILE];
    const int lane = (int)threadIdx.x % 32, warp = (int)threadIdx.x / 32;
    const int row0 = (int)blockIdx.y * TILE, col = (int)blockIdx.x * TILE + lane;
    const int y = warp / 2 * 16, x = warp % 2 * 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> a_part;
    wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::col_major> b_part;
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> acc;
    wmma::fill_fragment(acc, 0.0f);
    for (int q0 = 0; q0 < k; q0 += TILE) {
        for (int i = warp; i < TILE; i += THREADS / 32) {
            a_tile[i][lane] = row0 + i < m && q0 + lane < k ? a[(row0 + i) * k + q0 + lane] : 0;
            b_tile[lane][i] = q0 + i < k && col < n ? b[(q0 + i) * n + col] : 0;
        }
        __syncthreads();
        for (int q = 0; q < TILE; q += 8) {
            load_rounded(a_part, &a_tile[y][q]);
            load_rounded(b_part, &b_tile[x][q]);
            wmma::mma_sync(acc, a_part, b_part, acc);
        }
        __syncthreads();
    }
    wmma::store_matrix_sync(&c_tile[y][x], acc, TILE, wmma::mem_row_major);
    __syncthreads();
    for (int i = warp; i < TILE; i += THREADS / 32)
        if (row0 + i < m && col < n) store(c[(row0 + i) * n + col], alpha, c_tile[i][lane], beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(tiles(n, TILE), tiles(m, TILE)), THREADS>>>(m, n, k, alpha, a, b, beta, c);
}
