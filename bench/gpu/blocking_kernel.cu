#include "gpu/blocking_kernel.h"

#include "device/launch.cuh"
#include "device/ptx.cuh"

namespace {

constexpr uint64_t PATIENCE_NS = 100'000'000;
constexpr uint64_t CLOCK_WINDOW_NS = 100'000; // the timer ticks each microsecond on older GPUs

__global__ void hold(gate *g) {
    const uint64_t start = global_nanoseconds();
    while (!g->open) {
        if (global_nanoseconds() - start > PATIENCE_NS) {
            g->gave_up = 1;
            return;
        }
    }
}

__global__ void count_cycles(gate *g) {
    const uint64_t start = global_nanoseconds();
    const long long first_cycle = clock64();
    uint64_t elapsed = 0;
    while (elapsed < CLOCK_WINDOW_NS) elapsed = global_nanoseconds() - start;
    g->sm_mhz = 1000.0f * (float)(clock64() - first_cycle) / (float)elapsed;
}

} // namespace

cudaError_t hold_at_gate(gate *g, cudaStream_t stream) {
    return launch(hold, {1, 1, stream}, g);
}

cudaError_t measure_clock(gate *g, cudaStream_t stream) {
    return launch(count_cycles, {1, 1, stream}, g);
}
