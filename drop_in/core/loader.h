/* Finding the real cuBLAS and cuBLASLt among the libraries that the program has loaded. */
#pragma once
#include <stdbool.h>

typedef struct library_kind library_kind;
extern const library_kind CUBLAS, CUBLASLT;

/* A process may hold two copies of one, and a handle suits only one. This gives, for dlsym, the one
 * that the code at `caller` would reach without the drop-in, or NULL. `major` is the version that
 * it was linked with, or 0 if that is not known. */
void *find_library(const library_kind *kind, const void *caller, int major);

bool is_loaded(const library_kind *kind);

/* Whether the code at this address is part of such a library. It is slow. */
bool is_inside(const library_kind *kind, const void *address);
