/* Whether two batches of matrices have an element in common. Needs no GPU. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Column-major floats. The counts are positive, and ld and stride may have any sign. */
typedef struct strided_matrices {
    const void *first;
    int64_t rows, cols, ld, batch, stride;
} strided_matrices;

/* Exact for matrices that are apart, and for blocks or interleaved parts of one array. It is also
 * true where the answer would take long to find, or a matrix is too large to exist. */
bool may_overlap(strided_matrices x, strided_matrices y);
