/* A product_pair's batch as arrays of pointers, which list its products in a shuffled order. */
#pragma once
#include "product_pair.h"

typedef struct pair_arrays {
    float **at[MATRIX_ROLES];
} pair_arrays;

pair_arrays arrays_create(const product_pair *pair);
void arrays_destroy(const pair_arrays *arrays);
rungs_status arrays_multiply(const product_pair *pair, const pair_arrays *arrays,
                             rungs_handle handle);
