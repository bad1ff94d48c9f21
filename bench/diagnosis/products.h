/* Explaining a wrong output by the products of A and B that it sums. */
#pragma once
#include "diagnosis/outputs.h"

/* Of two floats, by their distances from the first elements of A and B. */
typedef struct product {
    int64_t in_a, in_b;
} product;

typedef struct product_list {
    product *at;
    int count;
    char squared; /* A or B, if there is no list because both of some product's factors are its */
} product_list;

/* For a call on integers. It says nothing unless these products do give that output's value. It
 * sets the diagnosis's `products`, and its flaw too if that was unexplained. Sorts the list. */
void explain_products(const checked_call *c, int64_t output, product_list summed, diagnosis *d);
