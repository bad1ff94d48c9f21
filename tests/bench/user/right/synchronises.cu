// Waits for its kernel, as most tutorials do.
#include "../parts.cuh"

void run(const Product &p) {
    launch_right(p);
    cudaDeviceSynchronize();
}
