// Exits on CUDA's refusal, as an error-checking macro does.
#include <cstdlib>

#include "../parts.cuh"

void run(const Product &p) {
    multiply<><<<grid_for(p), dim3(64, 64)>>>(p);
    if (cudaGetLastError() != cudaSuccess) exit(1);
}
