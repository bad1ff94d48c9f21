// Writes a terabyte past C.
#include "../parts.cuh"

__global__ void kernel(Product p) {
    const Output out = {p};
    (&out.c())[size_t{1} << 38] = 0;
}

void run(const Product &p) {
    kernel<<<grid_for(p), square_block()>>>(p);
}
