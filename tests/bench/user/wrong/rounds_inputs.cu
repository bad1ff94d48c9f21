// Keeps 11 bits, as TF32 and FP16 do, and does not say so.
#include "../parts.cuh"

void run(const Product &p) {
    multiply<11><<<grid_for(p), square_block()>>>(p);
}
