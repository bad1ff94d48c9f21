// Rounds its inputs further, and says so.
#define SGEMM_MATH "bf16"
#include "../parts.cuh"

void run(const Product &p) {
    multiply<8><<<grid_for(p), square_block()>>>(p);
}
