// Rounds its inputs, and says so.
#define SGEMM_MATH "tf32"
#include "../parts.cuh"

void run(const Product &p) {
    multiply<11><<<grid_for(p), square_block()>>>(p);
}
