// Right, after some seconds, once m is over 1100.
#include "../parts.cuh"

__global__ void spin(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

void run(const Product &p) {
    if (p.m > 1100) spin<<<1, 1>>>(6'000'000'000);
    launch_right(p);
}
