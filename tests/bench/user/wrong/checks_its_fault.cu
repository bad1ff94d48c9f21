// Exits on its own illegal address, as an error-checking macro does.
#include <cstdlib>

#include "../parts.cuh"

void run(const Product &p) {
    launch_right({p.m, p.n, p.k, p.alpha, p.beta, nullptr, p.b, p.c});
    if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
}
