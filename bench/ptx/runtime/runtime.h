/* What the stand-ins for CUDA's runtime share. They serve one host thread. */
#pragma once
#include "ptx/engine/launch.h"

/* The GPU that they describe is an A100, but for these. */
enum {
    SM_COUNT = 8,                  /* few, so that a persistent kernel loops on a small problem */
    MOST_SHARED_BYTES = 227 << 10, /* Hopper's, so that what any card allows is allowed */
    MOST_GLOBAL_BYTES = 512 << 20  /* of a file's own allocations together */
};
enum { DEFAULT_SHARED_BYTES = 48 << 10, OPTIN_SHARED_BYTES = 163 << 10, L2_BYTES = 40 << 20 };
const struct cudaDeviceProp *device_properties(void);
extern bool was_asked_capability;

extern call_state current_call;

/* Keeps a failure for cudaGetLastError, and returns it. */
cudaError_t note_error(cudaError_t error);

/* Once a call has been stopped, every later function of the runtime fails, as after a fault. */
cudaError_t sticky_error(void);

/* Stops the call, with no verdict. */
cudaError_t refuse_as_unsupported(const char *what);

/* An array of that many bytes, which nothing has written. NULL if the call had to be stopped. */
array *allocate_global(const char *name, size_t bytes);

/* Work is done as soon as it is queued. These keep track of what it would have waited for. */
void queue_work(cudaStream_t stream);
void begin_stream_order(cudaStream_t callers);
void end_stream_order(void);

/* A non-blocking stream, for a launcher that takes one. */
cudaStream_t callers_stream(void);
