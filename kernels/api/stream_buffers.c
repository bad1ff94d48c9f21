#include "api/stream_buffers.h"

#include <stdlib.h>

#include "api/cuda_context.h"

enum { MOST_BUFFERS = 16 }; /* on one device, as rungs.h promises */

struct rungs_stream_buffer {
    void *memory;
    size_t bytes;
    bool is_spare;
    /* The stream of its last use is only a hint, since a new stream may get an old one's address.
     * What keeps two uses apart is that each waits for the event. */
    cudaStream_t stream;
    cudaEvent_t last_use;
};

struct rungs_stream_buffers {
    rungs_stream_buffers *next;
    int device;
    rungs_cuda_context context;
    int count;
    rungs_stream_buffer at[MOST_BUFFERS]; /* all but the first are spares */
};

static void free_first(rungs_stream_buffers **list) {
    rungs_stream_buffers *buffers = *list;
    *list = buffers->next;
    const bool has_events = rungs_context_exists(&buffers->context);
    for (int i = 0; i < buffers->count && has_events; i++) {
        cudaEventSynchronize(buffers->at[i].last_use); /* cudaFree does not wait for such memory */
        cudaEventDestroy(buffers->at[i].last_use);
    }
    if (buffers->at[0].memory != NULL) cudaFree(buffers->at[0].memory);
    free(buffers);
}

static cudaError_t buffers_on(rungs_stream_buffers **list, int device,
                              rungs_stream_buffers **buffers) {
    while (*list != NULL && (*list)->device != device) list = &(*list)->next;
    *buffers = *list;
    if (*buffers != NULL && rungs_context_exists(&(*buffers)->context)) return cudaSuccess;
    if (*buffers != NULL) free_first(list);

    rungs_stream_buffers none = {.next = *list, .device = device};
    const cudaError_t error = rungs_current_context(&none.context);
    if (error != cudaSuccess) return error;
    *buffers = malloc(sizeof none);
    if (*buffers == NULL) return cudaErrorMemoryAllocation;
    **buffers = none;
    *list = *buffers;
    return cudaSuccess;
}

/* One that the stream need not wait for, while there can be one. */
static cudaError_t buffer_for(rungs_stream_buffers *buffers, cudaStream_t stream,
                              rungs_stream_buffer **found) {
    for (int i = 0; i < buffers->count; i++) {
        *found = &buffers->at[i];
        if ((*found)->stream == stream || cudaEventQuery((*found)->last_use) == cudaSuccess)
            return cudaSuccess;
    }
    *found = &buffers->at[buffers->count % MOST_BUFFERS];
    if (buffers->count == MOST_BUFFERS) return cudaSuccess;
    (*found)->is_spare = buffers->count > 0;
    const cudaError_t error = cudaEventCreateWithFlags(&(*found)->last_use, cudaEventDisableTiming);
    if (error == cudaSuccess) buffers->count++;
    return error;
}

static cudaError_t empty(rungs_stream_buffer *buffer, cudaStream_t stream) {
    void *memory = buffer->memory;
    buffer->memory = NULL;
    buffer->bytes = 0;
    return memory != NULL ? cudaFreeAsync(memory, stream) : cudaSuccess;
}

/* The old memory goes first, so that the new can take its place. */
static cudaError_t grow(rungs_stream_buffer *buffer, size_t bytes, cudaStream_t stream) {
    void *memory = NULL;
    cudaError_t error = empty(buffer, stream);
    if (error == cudaSuccess) error = cudaMallocAsync(&memory, bytes, stream);
    if (error != cudaSuccess) return error;
    buffer->memory = memory;
    buffer->bytes = bytes;
    return cudaSuccess;
}

cudaError_t rungs_take_stream_buffer(rungs_stream_buffers **list, size_t bytes, int device,
                                     cudaStream_t stream, rungs_stream_buffer **taken,
                                     void **memory) {
    rungs_stream_buffers *buffers = NULL;
    rungs_stream_buffer *buffer = NULL;
    cudaError_t error = buffers_on(list, device, &buffers);
    if (error == cudaSuccess) error = buffer_for(buffers, stream, &buffer);
    if (error == cudaSuccess) error = cudaStreamWaitEvent(stream, buffer->last_use, 0);
    if (error == cudaSuccess && buffer->bytes < bytes) error = grow(buffer, bytes, stream);
    if (error != cudaSuccess) return error;
    buffer->stream = stream;
    *taken = buffer;
    *memory = buffer->memory;
    return cudaSuccess;
}

cudaError_t rungs_return_stream_buffer(rungs_stream_buffer *taken, cudaStream_t stream) {
    const cudaError_t freed = taken->is_spare ? empty(taken, stream) : cudaSuccess;
    const cudaError_t recorded = cudaEventRecord(taken->last_use, stream);
    return freed != cudaSuccess ? freed : recorded;
}

void rungs_free_stream_buffers(rungs_stream_buffers **list) {
    while (*list != NULL) free_first(list);
}
