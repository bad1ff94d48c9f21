// Keeps its accumulators in an array with a varying index, which cannot be in registers.
#include "../parts.cuh"

__global__ void kernel(Product p) {
    const Output out = {p};
    if (!out.exists()) return;
    volatile float acc[8] = {};
    for (int q = 0; q < p.k; q++) acc[(q + out.col) % 8] += out.a(q) * out.b(q);
    float sum = 0;
    for (int i = 0; i < 8; i++) sum += acc[i];
    out.store(sum);
}

void run(const Product &p) {
    kernel<<<grid_for(p), square_block()>>>(p);
}
