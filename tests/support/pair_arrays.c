#include "pair_arrays.h"

#include <stdlib.h>

pair_arrays arrays_create(const product_pair *pair) {
    const int count = pair->host[MATRIX_C].count;
    float **pointers = (float **)allocate_array(count, sizeof *pointers);
    pair_arrays arrays;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        uint64_t state = pair->problem.seed; /* the same order for all three */
        for (int i = 0; i < count; i++) {
            const int place = random_below(&state, i + 1);
            pointers[i] = pointers[place];
            pointers[place] = pair->device[role] + i * pair->host[role].stride;
        }
        MUST(cudaMalloc((void **)&arrays.at[role], count * sizeof *pointers));
        MUST(cudaMemcpyAsync((void *)arrays.at[role], (void *)pointers, count * sizeof *pointers,
                             cudaMemcpyDefault, NULL));
        MUST(cudaStreamSynchronize(NULL));
    }
    free((void *)pointers);
    return arrays;
}

void arrays_destroy(const pair_arrays *arrays) {
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        MUST(cudaFree((void *)arrays->at[role]));
}

rungs_status arrays_multiply(const product_pair *pair, const pair_arrays *arrays,
                             rungs_handle handle) {
    const problem *p = &pair->problem;
    const host_matrix *x = pair->host;
    return rungs_sgemm_batched(handle, p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR,
                               p->transa ? RUNGS_OP_T : RUNGS_OP_N,
                               p->transb ? RUNGS_OP_T : RUNGS_OP_N, p->size.m, p->size.n, p->size.k,
                               p->alpha, (const float *const *)arrays->at[MATRIX_A], x[MATRIX_A].ld,
                               (const float *const *)arrays->at[MATRIX_B], x[MATRIX_B].ld, p->beta,
                               arrays->at[MATRIX_C], x[MATRIX_C].ld, x[MATRIX_C].count);
}
