// Takes row-major for column-major, which is the product of the swapped operands.
#include "../parts.cuh"

void run(const Product &p) {
    launch_right({p.n, p.m, p.k, p.alpha, p.beta, p.b, p.a, p.c});
}
