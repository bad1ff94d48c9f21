/* A handle's own workspace. It keeps one buffer on each device. A stream that finds that one busy
 * gets a spare, which is freed in stream order, so an idle handle holds no more. The caller relaxes
 * the capture mode. */
#pragma once
#include <cuda_runtime_api.h>

typedef struct rungs_stream_buffer rungs_stream_buffer;
typedef struct rungs_stream_buffers rungs_stream_buffers; /* a list, which starts as NULL */

cudaError_t rungs_take_stream_buffer(rungs_stream_buffers **list, size_t bytes, int device,
                                     cudaStream_t stream, rungs_stream_buffer **taken,
                                     void **memory);
cudaError_t rungs_return_stream_buffer(rungs_stream_buffer *taken, cudaStream_t stream);

/* Waits for the work that is using them. */
void rungs_free_stream_buffers(rungs_stream_buffers **list);
