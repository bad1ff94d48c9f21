// Has no guards, no alpha and no beta, and says so.
#define SGEMM_MULTIPLE_OF TILE
#define SGEMM_NO_ALPHA_BETA 1
#include "../parts.cuh"

__global__ void kernel(Product p) {
    const Output out = {p};
    out.c() = out.dot(0, p.k);
}

void run(const Product &p) {
    kernel<<<grid_for(p), square_block()>>>(p);
}
