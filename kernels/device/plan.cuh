// Choosing a tile size. Large tiles spend more of their turns on multiply-adds, and small ones
// leave fewer multiprocessors idle.
#pragma once
#include "device/tiles.cuh"

struct Plan {
    double cost; // the time of the busiest multiprocessor, in any unit
    cudaError_t (*run)(const rungs_problem &, const rungs_gpu &, cudaStream_t);
};

// How many outputs the busiest multiprocessor computes.
template <int ROWS, int COLS>
double busiest_share(const rungs_problem &p, const rungs_gpu &gpu) {
    const int waves = ceil_div(count_tiles<ROWS, COLS>(p), gpu.multiprocessors);
    return (double)waves * ROWS * COLS;
}

template <int COUNT>
Plan cheapest(const Plan (&plans)[COUNT]) {
    Plan best = plans[0];
    for (const Plan &other : plans)
        if (other.cost < best.cost) best = other;
    return best;
}
