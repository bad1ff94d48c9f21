/* The workspace of captured products. It belongs to their graph and to no handle, and is ordinary
 * memory, since CUDA will not clone or nest a graph that has allocation nodes. Any thread may call
 * these. The caller relaxes the capture mode. */
#pragma once
#include <cuda_runtime_api.h>
#include <stdbool.h>

typedef struct rungs_graph_buffer rungs_graph_buffer;

/* The stream is being captured. */
cudaError_t rungs_take_graph_buffer(size_t bytes, cudaStream_t stream, rungs_graph_buffer **taken,
                                    void **memory);
cudaError_t rungs_return_graph_buffer(rungs_graph_buffer *taken, cudaStream_t stream);

/* Frees the buffers of graphs that can never run again. */
void rungs_free_unused_graph_buffers(void);

/* Whether one has been destroyed since buffers were last freed. It does not call CUDA. */
bool rungs_any_graph_destroyed(void);
