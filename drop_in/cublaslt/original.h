/* The real cuBLASLt, which the program has loaded for itself. */
#pragma once
#include <cublasLt.h>
#include <stdbool.h>

/* clang-format off */
#define LT_FUNCTIONS(X) \
    X(cublasLtMatmul) X(cublasLtDestroy) \
    X(cublasLtMatmulAlgoCheck) X(cublasLtMatmulAlgoCapGetAttribute) \
    X(cublasLtMatmulDescCreate) X(cublasLtMatmulDescDestroy) X(cublasLtMatmulDescGetAttribute) \
    X(cublasLtMatrixLayoutCreate) X(cublasLtMatrixLayoutDestroy) X(cublasLtMatrixLayoutGetAttribute)
/* clang-format on */

/* cuBLASLt 13 numbers its attributes up to 38, and each has up to 8 bytes. */
enum { MOST_ATTRIBUTES = 128 };

/* What this copy of cuBLASLt has, which may be more than the drop-in knows of. */
typedef struct attribute_list {
    int count; /* 0 if they could not all be read */
    struct attribute {
        int number;
        size_t bytes;
        uint64_t initial;
    } at[MOST_ATTRIBUTES];
} attribute_list;

typedef struct lt_library {
#define POINTER_TO(name) __typeof__(name) *(name);
    LT_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
    bool serves_cublas; /* the caller is cuBLAS itself */
    attribute_list of_matmul, of_layout;
} lt_library;

/* The copy that find_library gives. NULL if there is none, or the host has no memory. */
const lt_library *lt_library_of(const void *caller, int major);
