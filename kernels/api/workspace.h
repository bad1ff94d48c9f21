/* The device memory that a handle leases to a kernel for one product: the caller's, the handle's
 * own or a graph's. Taking and ending a lease never makes the host wait for the GPU. */
#pragma once
#include "api/graph_buffers.h"
#include "api/stream_buffers.h"

typedef struct rungs_workspace {
    void *supplied; /* by the caller, or NULL */
    size_t supplied_bytes;
    rungs_stream_buffers *buffers;
    bool was_used; /* it has allocated a buffer, for a stream or for a graph */
} rungs_workspace;

typedef struct rungs_lease {
    void *memory;
    rungs_stream_buffer *of_stream; /* at most one of these two is set */
    rungs_graph_buffer *of_graph;
} rungs_lease;

/* The memory is for the work that is queued on the stream before the lease ends.
 * cudaErrorMemoryAllocation and cudaErrorNotSupported mean that none can be had. */
cudaError_t rungs_take_lease(rungs_workspace *from, size_t bytes, int device, cudaStream_t stream,
                             rungs_lease *lease);
cudaError_t rungs_end_lease(const rungs_lease *lease, cudaStream_t stream);

/* Waits for the work that is using the handle's own memory, and frees it. */
void rungs_free_buffers(rungs_workspace *workspace);
