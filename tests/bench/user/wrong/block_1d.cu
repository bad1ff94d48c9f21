// A 2D grid of 1D blocks, on a C that it has cleared.
#include "../parts.cuh"

void run(const Product &p) {
    cudaMemsetAsync(p.c, 0, sizeof(float) * p.m * p.n);
    multiply<><<<grid_for(p), TILE * TILE>>>(p);
}
