// Split-K with atomics, which add in any order, so that its last bits vary from run to run.
#include "../parts.cuh"

constexpr int SLICES = 4;

__global__ void scale(Product p) {
    const Output out = {p};
    if (out.exists()) out.store(0);
}

__global__ void add_slice(Product p) {
    const Output out = {p};
    const int first = p.k * (int)blockIdx.z / SLICES, end = p.k * int(blockIdx.z + 1) / SLICES;
    if (out.exists()) atomicAdd(&out.c(), p.alpha * out.dot(first, end));
}

void run(const Product &p) {
    scale<<<grid_for(p), square_block()>>>(p);
    add_slice<<<dim3(grid_for(p).x, grid_for(p).y, SLICES), square_block()>>>(p);
}
