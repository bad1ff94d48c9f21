// Guards a warp's reduction as one would in shared memory, so the lanes that it reads are absent.
#include "../parts.cuh"

__global__ void multiply(int n, int k, float alpha, const float *a, const float *b, float beta,
                         float *c) {
    const int lane = (int)threadIdx.x, row = (int)blockIdx.y, col = (int)blockIdx.x;
    float sum = 0;
    for (int q = lane; q < k; q += 32) sum += a[row * k + q] * b[q * n + col];
    for (int distance = 16; distance > 0; distance /= 2)
        if (lane < distance) sum += __shfl_down_sync(0xffffffff, sum, distance); // here
    if (lane == 0) store(c[row * n + col], alpha, sum, beta);
}

void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    multiply<<<dim3(n, m), 32>>>(n, k, alpha, a, b, beta, c);
}
