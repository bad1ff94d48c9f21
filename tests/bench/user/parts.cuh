// What the kernels in wrong/ and right/ share, so that each file holds only what sets it apart.
#pragma once

struct Product {
    int m, n, k;
    float alpha, beta;
    const float *a, *b;
    float *c;
    cudaStream_t stream;
};

void run(const Product &p); // each file has its own

#ifdef TAKES_STREAM
inline void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta,
                  float *c, cudaStream_t stream) {
    run({m, n, k, alpha, beta, a, b, c, stream});
}
#else
inline void sgemm(int m, int n, int k, float alpha, const float *a, const float *b, float beta,
                  float *c) {
    run({m, n, k, alpha, beta, a, b, c});
}
#endif

#ifndef TILE
#define TILE 16
#endif

inline dim3 grid_for(const Product &p) {
    return {unsigned(p.n + TILE - 1) / TILE, unsigned(p.m + TILE - 1) / TILE};
}

inline dim3 square_block() {
    return {TILE, TILE};
}

// The output that the running thread is for.
struct Output {
    const Product &p;
    const int row = int(blockIdx.y * blockDim.y + threadIdx.y);
    const int col = int(blockIdx.x * blockDim.x + threadIdx.x);

    __device__ bool exists() const { return row < p.m && col < p.n; }
    __device__ float a(int q) const { return p.a[(size_t)row * p.k + q]; }
    __device__ float b(int q) const { return p.b[(size_t)q * p.n + col]; }
    __device__ float &c() const { return p.c[(size_t)row * p.n + col]; }

    __device__ float dot(int first, int end) const {
        float sum = 0;
        for (int q = first; q < end; q++) sum += a(q) * b(q);
        return sum;
    }

    __device__ void store(float sum) const {
        c() = p.beta == 0 ? p.alpha * sum : p.alpha * sum + p.beta * c();
    }
};

// A right kernel, unless it is told to keep fewer than a float's 24 bits of its inputs.
template <int BITS = 24>
__global__ void multiply(Product p) {
    const Output out = {p};
    if (!out.exists()) return;
    const auto rounded = [](float x) {
        const unsigned last = 1u << (24 - BITS);
        return __uint_as_float((__float_as_uint(x) + last / 2) & ~(last - 1));
    };
    float sum = 0;
    for (int q = 0; q < p.k; q++) sum += rounded(out.a(q)) * rounded(out.b(q));
    out.store(sum);
}

enum class Lacks { NOTHING, FIRST_BARRIER, SECOND_BARRIER, GUARD_ON_A };

template <Lacks LACKS>
__global__ void tiled(Product p) {
    __shared__ float a[TILE][TILE], b[TILE][TILE];
    const Output out = {p};
    const int x = (int)threadIdx.x, y = (int)threadIdx.y;
    float sum = 0;
    for (int q0 = 0; q0 < p.k; q0 += TILE) {
        a[y][x] = out.row < p.m && (q0 + x < p.k || LACKS == Lacks::GUARD_ON_A) ? out.a(q0 + x) : 0;
        b[y][x] = out.col < p.n && q0 + y < p.k ? out.b(q0 + y) : 0;
        if (LACKS != Lacks::FIRST_BARRIER) __syncthreads();
        for (int q = 0; q < TILE; q++) sum += a[y][q] * b[q][x];
        if (LACKS != Lacks::SECOND_BARRIER) __syncthreads();
    }
    if (out.exists()) out.store(sum);
}

inline void launch_right(const Product &p, cudaStream_t stream = nullptr) {
    multiply<><<<grid_for(p), square_block(), 0, stream>>>(p);
}

inline cudaStream_t new_stream(unsigned flags) {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

inline void make_wait(cudaStream_t later, cudaStream_t earlier) {
    static cudaEvent_t event;
    if (event == nullptr) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event, earlier);
    cudaStreamWaitEvent(later, event, 0);
}
