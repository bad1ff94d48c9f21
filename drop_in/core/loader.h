/* Finding the real cuBLAS among the libraries that the program has loaded. */
#pragma once
#include <stdbool.h>

/* A process may hold two copies of cuBLAS, and a handle suits only one. This gives, for dlsym, the
 * one that the code at `caller` would reach without the drop-in, or NULL. `major` is the version
 * that it was linked with, or 0 if that is not known. */
void *find_cublas(const void *caller, int major);

bool is_cublas_loaded(void);
