/* What the drop-in keeps beside each of the program's handles. cuBLASLt's are among them, since a
 * cuBLAS handle may serve as one. */
#pragma once
#include "api/cuda_context.h"
#include "core/product.h"
#include "cublas/original.h"

typedef struct handle_state {
    cublasHandle_t handle;
    original cublas;
    bool knows_context;
    rungs_cuda_context context;
    backend backend;
    struct handle_state *next;
} handle_state;

/* For a handle that this copy of cuBLAS has just made. False if the host has no memory. */
bool register_handle(cublasHandle_t handle, const original *cublas);

/* A handle whose cublasCreate bypassed the drop-in, as through dlsym, is registered here with the
 * cuBLAS of its first caller. NULL if the host has no memory for that. */
handle_state *state_of(cublasHandle_t handle, const void *caller);

/* Waits for the products that are using its workspaces, and frees those too. */
void destroy_state(handle_state *state);

/* The same, if the handle has a state. */
void forget_handle(cublasHandle_t handle);

/* Counts and lists the call. If Rungs took it, this is true, and sets *status to what to return. */
bool conclude_call(const product *call, dispatch_result result, cublasStatus_t *status);

/* Runs the product on Rungs, and sets *status to what to return. False if cuBLAS must do it. */
bool serve(handle_state *state, const product *call, cublasStatus_t *status);
