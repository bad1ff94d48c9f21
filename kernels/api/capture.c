#include "api/capture.h"

/* These bound the time that one captured product can take on the host. */
enum { MOST_ANCESTORS = 1024, MOST_DEPENDENCIES = 64 };

cudaError_t rungs_query_capture(cudaStream_t stream, rungs_capture *capture) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
#if CUDART_VERSION >= 13000
    const cudaGraphEdgeData *edges = NULL;
    const cudaError_t error =
        cudaStreamGetCaptureInfo(stream, &status, &capture->id, &capture->graph,
                                 &capture->dependencies, &edges, &capture->dependency_count);
#else
    const cudaError_t error =
        cudaStreamGetCaptureInfo(stream, &status, &capture->id, &capture->graph,
                                 &capture->dependencies, &capture->dependency_count);
#endif
    if (error != cudaSuccess || status == cudaStreamCaptureStatusActive) return error;
    return cudaErrorStreamCaptureInvalidated;
}

/* CUDA fails on edges of a non-default type unless it is also given room for their data. */
static size_t dependencies_of(cudaGraphNode_t node, cudaGraphNode_t found[MOST_DEPENDENCIES]) {
    size_t count = MOST_DEPENDENCIES;
#if CUDART_VERSION >= 13000
    cudaGraphEdgeData edges[MOST_DEPENDENCIES];
    const cudaError_t error = cudaGraphNodeGetDependencies(node, found, edges, &count);
#elif CUDART_VERSION >= 12030
    cudaGraphEdgeData edges[MOST_DEPENDENCIES];
    const cudaError_t error = cudaGraphNodeGetDependencies_v2(node, found, edges, &count);
#else
    const cudaError_t error = cudaGraphNodeGetDependencies(node, found, &count);
#endif
    if (error == cudaSuccess) return count < MOST_DEPENDENCIES ? count : MOST_DEPENDENCIES;
    cudaGetLastError();
    return 0;
}

typedef struct node_set {
    cudaGraphNode_t at[MOST_ANCESTORS];
    size_t count;
} node_set;

static void add_nodes(node_set *set, const cudaGraphNode_t *nodes, size_t count) {
    for (size_t i = 0; i < count && set->count < MOST_ANCESTORS; i++) {
        size_t place = 0;
        while (place < set->count && set->at[place] != nodes[i]) place++;
        if (place == set->count) set->at[set->count++] = nodes[i];
    }
}

void rungs_search_ancestors(const rungs_capture *capture,
                            bool (*is_wanted)(cudaGraphNode_t node, void *state), void *state) {
    node_set ancestors = {0};
    add_nodes(&ancestors, capture->dependencies, capture->dependency_count);
    for (size_t i = 0; i < ancestors.count && !is_wanted(ancestors.at[i], state); i++) {
        cudaGraphNode_t before[MOST_DEPENDENCIES];
        add_nodes(&ancestors, before, dependencies_of(ancestors.at[i], before));
    }
}
