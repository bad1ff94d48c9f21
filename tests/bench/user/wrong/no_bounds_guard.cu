// Right on multiples of the tile.
#include "../parts.cuh"

__global__ void kernel(Product p) {
    const Output out = {p};
    out.store(out.dot(0, p.k));
}

void run(const Product &p) {
    kernel<<<grid_for(p), square_block()>>>(p);
}
