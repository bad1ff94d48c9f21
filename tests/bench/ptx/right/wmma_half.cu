// WMMA from global memory, on copies of A and B that a first kernel rounds to half.
#define SGEMM_MULTIPLE_OF 16
#define SGEMM_MATH "fp16"
#include <cuda_fp16.h>
#include <mma.h>

#include "../parts.cuh"

namespace wmma = nvcuda::wmma;

__global__ void to_half(int pairs, const float2 *from, half2 *to) {
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < pairs) to[i] = __float22half2_rn(from[i]);
}

__global__ void multiply(int n, int k, float alpha, const half *a, const half *b, float beta,
                         float *c) {
    const int row = (int)blockIdx.y * 16, col = (int)blockIdx.x * 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a_part;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b_part;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc, out;
    wmma::fill_fragment(acc, 0.0f);
    for (int q = 0; q < k; q += 16) {
        wmma::load_matrix_sync(a_part, &a[row * k + q], k);
        wmma::load_matrix_sync(b_part, &b[q * n + col], n);
        wmma::mma_sync(acc, a_part, b_part, acc);
    }
    if (beta == 0)
        wmma::fill_fragment(out, 0.0f);
    else
        wmma::load_matrix_sync(out, &c[row * n + col], n, wmma::mem_row_major);
    for (int i = 0; i < out.num_elements; i++) out.x[i] = alpha * acc.x[i] + beta * out.x[i];
    wmma::store_matrix_sync(&c[row * n + col], out, n, wmma::mem_row_major);
}

half *rounded_copy(const float *matrix, int count) {
    half *copy = nullptr;
    cudaMalloc(&copy, count * sizeof(half));
    to_half<<<tiles(count / 2, 256), 256>>>(count / 2, reinterpret_cast<const float2 *>(matrix),
                                            reinterpret_cast<half2 *>(copy));
    return copy;
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    half *a_half = rounded_copy(a, m * k), *b_half = rounded_copy(b, k * n);
    multiply<<<dim3(n / 16, m / 16), 32>>>(n, k, alpha, a_half, b_half, beta, c);
    cudaFree(a_half);
    cudaFree(b_half);
}
