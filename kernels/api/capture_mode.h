/* While any stream is being captured, CUDA may refuse calls that manage memory or ask about events,
 * and end that capture. Relaxing this thread's mode allows them. */
#pragma once
#include <cuda_runtime_api.h>

/* Returns the mode to go back to. */
static inline enum cudaStreamCaptureMode swap_capture_mode(enum cudaStreamCaptureMode mode) {
    cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}
