/* Reading the value of --sizes. */
#pragma once
#include "core/problem.h"

/* MAX_DIMENSION leaves room for padding in cuBLAS's 32-bit leading dimensions. */
enum { MAX_DIMENSION = 2000000000, MAX_SIZES = 10000 };
enum { MAX_BATCH = 100000000, MAX_INCREMENT = 1000000 };

typedef struct size_list {
    shape at[MAX_SIZES];
    int count;
    message warning; /* empty unless a comma could also be for thousands */
} size_list;

/* Items between commas: N, MxNxK, FIRST:LAST:STEP or FIRST:LAST:xFACTOR. SGEMV's n is 1, and there
 * a lone N is an N x N matrix. */
bool parse_sizes(const char *text, blas_routine routine, size_list *sizes, message *why);
