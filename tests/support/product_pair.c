#include "product_pair.h"

#include <math.h>
#include <stdlib.h>

product_pair pair_create(const problem *p, float (*draw)(uint64_t *state)) {
    product_pair pair = {*p};
    uint64_t state = p->seed;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        const host_matrix x = pair.host[role] = host_matrix_create(p, role);
        for (int i = 0; i < x.count && (role != MATRIX_C || p->beta != 0); i++) {
            const host_matrix one = nth_matrix(x, i);
            for (int row = 0; row < x.rows; row++)
                for (int col = 0; col < x.cols; col++) *element(&one, row, col) = draw(&state);
        }
        MUST(cudaMalloc((void **)&pair.device[role], (p->offset + x.floats) * sizeof(float)));
        pair.device[role] += p->offset;
    }
    pair_upload(&pair);
    return pair;
}

void pair_destroy(const product_pair *pair) {
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        free(pair->host[role].at);
        MUST(cudaFree(pair->device[role] - pair->problem.offset));
    }
}

float draw_fraction(uint64_t *state) {
    return (float)(random_below(state, 1 << 24) - (1 << 23)) * 0x1p-23f;
}

float draw_integer(uint64_t *state) {
    return (float)(random_below(state, 17) - 8);
}

void pair_upload(const product_pair *pair) {
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        copy_floats(NULL, pair->device[role], pair->host[role].at, pair->host[role].floats);
}

rungs_status pair_multiply(const product_pair *pair, rungs_handle handle) {
    const problem *p = &pair->problem;
    const rungs_layout layout = p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR;
    const rungs_op transa = p->transa ? RUNGS_OP_T : RUNGS_OP_N,
                   transb = p->transb ? RUNGS_OP_C : RUNGS_OP_N;
    const int m = p->size.m, n = p->size.n, k = p->size.k;
    const host_matrix *a = &pair->host[MATRIX_A], *b = &pair->host[MATRIX_B],
                      *c = &pair->host[MATRIX_C];
    float *const *on = pair->device;
    if (p->routine == ROUTINE_SGEMV)
        return rungs_sgemv(handle, layout, transa, p->transa ? k : m, p->transa ? m : k, p->alpha,
                           on[MATRIX_A], a->ld, on[MATRIX_B], p->incx, p->beta, on[MATRIX_C],
                           p->incy);
    if (p->routine == ROUTINE_BATCHED)
        return rungs_sgemm_strided_batched(
            handle, layout, transa, transb, m, n, k, p->alpha, on[MATRIX_A], a->ld, a->stride,
            on[MATRIX_B], b->ld, b->stride, p->beta, on[MATRIX_C], c->ld, c->stride, p->batch);
    return rungs_sgemm(handle, layout, transa, transb, m, n, k, p->alpha, on[MATRIX_A], a->ld,
                       on[MATRIX_B], b->ld, p->beta, on[MATRIX_C], c->ld);
}

host_matrix pair_result(const product_pair *pair, cudaStream_t stream) {
    const host_matrix got = host_matrix_create(&pair->problem, MATRIX_C);
    copy_floats(stream, got.at, pair->device[MATRIX_C], got.floats);
    return got;
}

host_matrix pair_answer(const product_pair *pair) {
    const host_matrix want = host_matrix_create(&pair->problem, MATRIX_C);
    for (int i = 0; i < want.count; i++) {
        const host_matrix one = nth_matrix(want, i);
        host_matrix given[MATRIX_ROLES];
        for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
            given[role] = nth_matrix(pair->host[role], i);
        host_multiply(&pair->problem, given, &one);
    }
    return want;
}

bool pair_holds(const product_pair *pair, cudaStream_t stream, const host_matrix *want) {
    const host_matrix got = pair_result(pair, stream);
    bool same = true;
    for (size_t i = 0; i < got.floats; i++)
        same &= got.at[i] == want->at[i] || (isnan(got.at[i]) && isnan(want->at[i]));
    free(got.at);
    return same;
}
