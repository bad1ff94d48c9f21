// Takes over 48 KB without asking.
#include "../parts.cuh"

void run(const Product &p) {
    multiply<><<<grid_for(p), square_block(), 65536>>>(p);
}
