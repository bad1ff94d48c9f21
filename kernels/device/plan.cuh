// Choosing a tile size. Large tiles spend more of their turns on multiply-adds, and small ones
// leave fewer multiprocessors idle.
#pragma once
#include "device/tiles.cuh"

struct Plan {
    double cost; // the time of the busiest multiprocessor, in any unit
    void (*kernel)(rungs_problem);
    int blocks;
    size_t shared_bytes;
};

// For a kernel whose blocks each have a B in shared memory, and take tile after tile of its size.
template <typename B>
Plan plan(void (*kernel)(rungs_problem), const rungs_problem &p, const rungs_gpu &gpu,
          double relative_speed) {
    static_assert(sizeof(B) <= 227 << 10, "the most that a block can have on Hopper");
    const int tiles = count_tiles<B::ROWS, B::COLS>(p);
    const int waves = ceil_div(tiles, gpu.multiprocessors);
    return {(double)waves * B::ROWS * B::COLS / relative_speed, kernel,
            min(tiles, gpu.multiprocessors), sizeof(B)};
}

template <int COUNT>
cudaError_t launch_cheapest(const Plan (&plans)[COUNT], int threads, const rungs_problem &p,
                            cudaStream_t stream) {
    Plan best = plans[0];
    for (const Plan &other : plans)
        if (other.cost < best.cost) best = other;
    return launch(best.kernel, {dim3(best.blocks), dim3(threads), stream, best.shared_bytes}, p);
}
