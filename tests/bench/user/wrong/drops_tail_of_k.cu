// Leaves out the last partial tile of k.
#include "../parts.cuh"

__global__ void kernel(Product p) {
    const Output out = {p};
    if (out.exists()) out.store(out.dot(0, p.k / TILE * TILE));
}

void run(const Product &p) {
    kernel<<<grid_for(p), square_block()>>>(p);
}
