/* The kernels and variables that a file registers with the runtime as it is loaded. */
#pragma once
#include "ptx/engine/launch.h"
#include "ptx/runtime/ptxas_report.h"

typedef struct registered_kernel {
    const void *handle;
    const char *name; /* mangled */
    struct fat_binary *binary;
    bool is_loaded; /* and only then is the rest set */
    kernel kernel;
    resources resources;
    int most_dynamic_shared_bytes;
    bool was_launched; /* in the current call */
    struct registered_kernel *next;
} registered_kernel;

extern registered_kernel *registered_kernels;

/* Parses it if this is the first use. On failure NULL, with the error. */
registered_kernel *load_kernel_at(const void *handle, cudaError_t *error);

/* NULL if that is not the host's name for a __device__ or __constant__ variable. */
array *array_of_symbol(const void *symbol);
