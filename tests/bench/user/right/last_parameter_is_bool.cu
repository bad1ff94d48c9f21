// A stream would convert to the flag, and must not be passed as one.
#define sgemm unused_sgemm
#include "../parts.cuh"
#undef sgemm

void run(const Product &p) {
    launch_right(p);
}

void sgemm(size_t m, unsigned n, int k, float alpha, float *a, float *b, float beta, float *c,
           bool dry_run = false) {
    if (!dry_run) run({(int)m, (int)n, k, alpha, beta, a, b, c});
}
