// CUDA refuses it, and the launcher swallows the error.
#include "../parts.cuh"

void run(const Product &p) {
    multiply<><<<grid_for(p), dim3(64, 64)>>>(p);
    cudaGetLastError();
}
