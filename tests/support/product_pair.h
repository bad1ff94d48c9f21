/* A problem's matrices on the host and on the GPU, for tests that call the library themselves. On
 * the GPU each ends where its allocation ends, with no guard band, so that AddressSanitizer on the
 * CPU, or memcheck on a GPU, sees even a read that strays. */
#pragma once
#include "host_product.h"

typedef struct product_pair {
    problem problem;
    host_matrix host[MATRIX_ROLES];
    float *device[MATRIX_ROLES];
} product_pair;

/* `draw` gives each entry, from a state that starts at the problem's seed. The padding is NaN, and
 * so is C when beta is 0. */
product_pair pair_create(const problem *p, float (*draw)(uint64_t *state));
void pair_destroy(const product_pair *pair);

/* Small integers, so that the right result is exact. */
float draw_integer(uint64_t *state);

/* From -1 to 1, with enough bits that sums are rounded. */
float draw_fraction(uint64_t *state);

/* From the host to the GPU, which also puts C back as it was. */
void pair_upload(const product_pair *pair);
rungs_status pair_multiply(const product_pair *pair, rungs_handle handle);

/* The caller frees `at`. The first is C on the GPU after the stream's work, and the second the
 * host's product. */
host_matrix pair_result(const product_pair *pair, cudaStream_t stream);
host_matrix pair_answer(const product_pair *pair);

/* Whether C on the GPU, after the stream's work, equals this, padding and all. */
bool pair_holds(const product_pair *pair, cudaStream_t stream, const host_matrix *want);
