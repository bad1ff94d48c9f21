/* What the drop-in keeps beside each of the program's cuBLAS handles. */
#ifndef DROP_IN_HANDLES_H
#define DROP_IN_HANDLES_H

#include <pthread.h>

#include "api/cuda_context.h"
#include "original.h"
#include "rungs.h"

typedef struct handle_state {
    cublasHandle_t handle;
    original cublas;
    bool knows_context;
    rungs_cuda_context context;
    struct handle_state *next;

    pthread_mutex_t lock; /* for the rest: threads may share a cuBLAS handle, but not one of ours */
    rungs_handle rungs;   /* NULL until the GPU has been found suitable */
    bool gpu_is_unsuited;
} handle_state;

/* For a handle that this copy of cuBLAS has just made. False if the host has no memory. */
bool register_handle(cublasHandle_t handle, const original *cublas);

/* A handle whose cublasCreate bypassed the drop-in, as through dlsym, is registered here with the
 * cuBLAS of its first caller. NULL if the host has no memory for that. */
handle_state *state_of(cublasHandle_t handle, const void *caller);

/* Waits for the products that are using its workspaces, and frees those too. */
void destroy_state(handle_state *state);

#endif
