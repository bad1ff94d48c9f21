#include "pair_epilogue.h"

#include <math.h>
#include <stdlib.h>

static int bias_length(const problem *p) {
    return p->row_major ? p->size.n : p->size.m;
}

pair_epilogue epilogue_create(const product_pair *pair, epilogue_kind kind, placement where) {
    const problem *p = &pair->problem;
    const host_matrix *c = &pair->host[MATRIX_C];
    pair_epilogue e = {{.activation = activation_of(kind)}, *pair};
    if (where != IN_PLACE) {
        problem of_d = *p;
        of_d.size.k = 1;
        of_d.beta = 0;
        of_d.pad += where == OTHER_STEPS;
        of_d.offset += where == SHIFTED;
        e.output = pair_create(&of_d, draw_integer);
        e.given = (rungs_epilogue){pair->device[MATRIX_C], c->ld, c->stride,
                                   .activation = activation_of(kind)};
    }
    if (!has_bias(kind)) return e;

    uint64_t state = ~p->seed;
    e.given.stride_bias = random_below(&state, 2) ? bias_length(p) + p->pad : 0;
    const size_t floats = (c->count - 1) * e.given.stride_bias + bias_length(p);
    e.host_bias = allocate_array(floats, sizeof *e.host_bias);
    for (size_t i = 0; i < floats; i++) e.host_bias[i] = (float)(random_below(&state, 65) - 32) / 8;
    float *bias = NULL;
    MUST(cudaMalloc((void **)&bias, floats * sizeof *bias));
    copy_floats(NULL, bias, e.host_bias, floats);
    e.given.bias = bias;
    return e;
}

void epilogue_destroy(const pair_epilogue *e) {
    if (e->given.c != NULL) pair_destroy(&e->output);
    MUST(cudaFree((void *)e->given.bias));
    free(e->host_bias);
}

rungs_status epilogue_multiply(const product_pair *pair, const pair_epilogue *e,
                               rungs_handle handle) {
    const problem *p = &pair->problem;
    const host_matrix *a = &pair->host[MATRIX_A], *b = &pair->host[MATRIX_B],
                      *d = &e->output.host[MATRIX_C];
    return rungs_sgemm_with_epilogue(
        handle, p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR,
        p->transa ? RUNGS_OP_T : RUNGS_OP_N, p->transb ? RUNGS_OP_T : RUNGS_OP_N, p->size.m,
        p->size.n, p->size.k, p->alpha, pair->device[MATRIX_A], a->ld, a->stride,
        pair->device[MATRIX_B], b->ld, b->stride, p->beta, e->output.device[MATRIX_C], d->ld,
        d->stride, d->count, &e->given);
}

static bool is_activation(rungs_activation activation, double x, double got) {
    double want = activation == RUNGS_ACTIVATION_RELU && x < 0 ? 0 : x, slack = 0;
    if (activation == RUNGS_ACTIVATION_GELU) {
        want = x * (1 + tanh(sqrt(2 / acos(-1)) * x * (1 + 0.044715 * x * x))) / 2;
        slack = isfinite(x) ? 0x1p-21 * fabs(x) + 0x1p-149 : 0;
    }
    return got == want || fabs(got - want) <= slack || (isnan(got) && isnan(want));
}

bool epilogue_holds(const product_pair *pair, const pair_epilogue *e, cudaStream_t stream,
                    const host_matrix *plain) {
    const host_matrix got = pair_result(&e->output, stream);
    bool holds = e->given.c == NULL || pair_holds(pair, stream, &pair->host[MATRIX_C]);
    for (int nth = 0; nth < got.count; nth++) {
        const host_matrix d = nth_matrix(got, nth), sums = nth_matrix(*plain, nth);
        for (int row = 0; row < d.rows; row++) {
            for (int col = 0; col < d.cols; col++) {
                float x = *element(&sums, row, col);
                if (e->host_bias != NULL)
                    x += e->host_bias[nth * e->given.stride_bias +
                                      (pair->problem.row_major ? col : row)];
                holds &= is_activation(e->given.activation, x, *element(&d, row, col));
                *element(&d, row, col) = NAN;
            }
        }
    }
    for (size_t i = 0; i < got.floats; i++) holds &= isnan(got.at[i]) != 0;
    free(got.at);
    return holds;
}
