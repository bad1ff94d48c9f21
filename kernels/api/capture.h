/* The state of a stream capture: the graph, and the nodes that the next node will depend on. */
#pragma once
#include <cuda_runtime_api.h>
#include <stdbool.h>

typedef struct rungs_capture {
    unsigned long long id; /* no other capture in the process has it */
    cudaGraph_t graph;
    const cudaGraphNode_t *dependencies; /* of the next node; valid until the stream's next use */
    size_t dependency_count;
} rungs_capture;

cudaError_t rungs_query_capture(cudaStream_t stream, rungs_capture *capture);

/* Calls `is_wanted` on the ancestors of the next node, nearest first, and stops once it returns
 * true. It may leave out distant ones. */
void rungs_search_ancestors(const rungs_capture *capture,
                            bool (*is_wanted)(cudaGraphNode_t node, void *state), void *state);

/* While any stream is being captured, CUDA may refuse calls that manage memory or ask about events,
 * and end that capture. Relaxing this thread's mode allows them. Returns the mode to go back to. */
static inline enum cudaStreamCaptureMode swap_capture_mode(enum cudaStreamCaptureMode mode) {
    cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}
