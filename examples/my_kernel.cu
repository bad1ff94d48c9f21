// A place to start. Copy this file anywhere, change it, and run: scripts/run my_kernel.cu
//
// If your kernel is meant only for some problems, say so, and it gets no others:
//   #define SGEMM_MULTIPLE_OF 128    (or SGEMM_M_MULTIPLE_OF, and likewise for N and K)
//   #define SGEMM_MATH "tf32"        (if it rounds its inputs)
// docs/your-kernel.md has the rest.

constexpr int TILE = 16;

__global__ void multiply(int m, int n, int k, float alpha, const float *a, const float *b,
                         float beta, float *c) {
    const int row = int(blockIdx.y * blockDim.y + threadIdx.y);
    const int col = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (row >= m || col >= n) return;

    float sum = 0.0f;
    for (int q = 0; q < k; q++) sum += a[(size_t)row * k + q] * b[(size_t)q * n + col];

    // When beta is 0, C may hold anything, even NaN, and must not be read.
    float &out = c[(size_t)row * n + col];
    out = beta == 0.0f ? alpha * sum : alpha * sum + beta * out;
}

// C = alpha A B + beta C. A is m x k, B is k x n and C is m x n: row-major, in device memory.
void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta, float *c) {
    const dim3 block(TILE, TILE);
    const dim3 grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    multiply<<<grid, block>>>(m, n, k, alpha, a, b, beta, c);
}
