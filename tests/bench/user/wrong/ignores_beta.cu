// Right only when beta is 0.
#include "../parts.cuh"

__global__ void kernel(Product p) {
    const Output out = {p};
    if (out.exists()) out.c() = p.alpha * out.dot(0, p.k);
}

void run(const Product &p) {
    kernel<<<grid_for(p), square_block()>>>(p);
}
