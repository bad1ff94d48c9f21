// 2D indices, launched with a 1D grid and block.
#include "../parts.cuh"

void run(const Product &p) {
    multiply<><<<(p.m * p.n + 255) / 256, 256>>>(p);
}
