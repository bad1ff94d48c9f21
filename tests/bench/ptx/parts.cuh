// What the kernels in these folders share. No mistake lies here.
#pragma once

// How many tiles of `side` it takes to cover `length`.
__host__ __device__ inline int tiles(int length, int side) {
    return (length + side - 1) / side;
}

__device__ inline void store(float &c, float alpha, float sum, float beta) {
    c = beta == 0 ? alpha * sum : alpha * sum + beta * c;
}
