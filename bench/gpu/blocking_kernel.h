/* The two one-thread kernels that stand on either side of a timed call (gate.cu). */
#ifndef BENCH_GATE_H
#define BENCH_GATE_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lives in pinned host memory, which the GPU can read and write too. */
typedef struct gate {
    volatile int open, gave_up;
    volatile float sm_mhz;
} gate;

/* Holds the stream until the host opens the gate. It gives up after a short while, since a launcher
 * that synchronises, or a profiler, would never let the host get that far. */
cudaError_t hold_at_gate(gate *g, cudaStream_t stream);

/* Measures the multiprocessors' clock, as the work before it left it. */
cudaError_t measure_clock(gate *g, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
