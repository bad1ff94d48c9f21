#include "api/chunks.h"

/* A column-major matrix is its row-major transpose, and (A B)^T = B^T A^T. */
rungs_arguments rungs_as_row_major(const rungs_arguments *call) {
    if (call->layout == RUNGS_ROW_MAJOR) return *call;
    rungs_arguments swapped = *call;
    swapped.layout = RUNGS_ROW_MAJOR;
    swapped.m = call->n;
    swapped.n = call->m;
    swapped.transa = call->transb;
    swapped.transb = call->transa;
    swapped.a = call->b;
    swapped.b = call->a;
    swapped.lda = call->ldb;
    swapped.ldb = call->lda;
    swapped.stride_a = call->stride_b;
    swapped.stride_b = call->stride_a;
    swapped.a_array = call->b_array;
    swapped.b_array = call->a_array;
    return swapped;
}

/* A single element has no use for its increment, which may be anything. */
static int64_t spacing(int64_t count, int64_t increment) {
    return count > 1 ? increment : 1;
}

static int64_t first_element(int64_t count, int64_t increment) {
    return increment < 0 ? (1 - count) * increment : 0;
}

rungs_arguments rungs_as_one_column(const rungs_vector_arguments *call) {
    const bool transposed = call->trans != RUNGS_OP_N, by_columns = call->layout == RUNGS_COL_MAJOR;
    const int64_t m = transposed ? call->n : call->m, k = transposed ? call->m : call->n;
    return (rungs_arguments){
        .layout = RUNGS_ROW_MAJOR,
        .transa = transposed != by_columns ? RUNGS_OP_T : RUNGS_OP_N,
        .transb = RUNGS_OP_N,
        .m = m,
        .n = 1,
        .k = k,
        .alpha = call->alpha,
        .beta = call->beta,
        .a = call->a,
        .b = call->alpha != 0.0f ? call->x + first_element(k, call->incx) : NULL,
        .c = call->y + first_element(m, call->incy),
        .lda = call->lda,
        .ldb = spacing(k, call->incx),
        .ldc = spacing(m, call->incy),
        .batch = 1,
    };
}

static int chunk_size(int64_t remaining) {
    return remaining < RUNGS_MAX_SIDE ? (int)remaining : RUNGS_MAX_SIDE;
}

/* Limits a chunk's batch, so that the number of tiles in all its Cs fits in an int. */
static int batch_size(const rungs_arguments *call, int64_t remaining) {
    const int64_t tiles = (int64_t)(chunk_size(call->m) / 8 + 1) * (chunk_size(call->n) / 8 + 1);
    int64_t most = INT32_MAX / tiles;
    if (most > RUNGS_MAX_BATCH) most = RUNGS_MAX_BATCH;
    return (int)(remaining < most ? remaining : most);
}

rungs_problem rungs_chunk_shape(const rungs_arguments *call, int64_t product, int64_t row,
                                int64_t col) {
    return (rungs_problem){
        .transa = call->transa != RUNGS_OP_N,
        .transb = call->transb != RUNGS_OP_N,
        .m = chunk_size(call->m - row),
        .n = chunk_size(call->n - col),
        .k = call->k,
        .alpha = call->alpha,
        .beta = call->beta,
        .lda = call->lda,
        .ldb = call->ldb,
        .ldc = call->ldc,
        .batch = batch_size(call, call->batch - product),
        .stride_a = call->stride_a,
        .stride_b = call->stride_b,
        .stride_c = call->stride_c,
        .a_array = call->a_array,
        .b_array = call->b_array,
        .c_array = call->c_array,
    };
}

rungs_chunk_batch rungs_as_chunk_batch(const rungs_arguments *call) {
    const bool by_rows = call->m >= call->n;
    const int64_t rows = by_rows ? RUNGS_MAX_SIDE : 0, cols = RUNGS_MAX_SIDE - rows;
    rungs_arguments whole = *call, rest = *call;
    whole.batch = (by_rows ? call->m : call->n) / RUNGS_MAX_SIDE;
    *(by_rows ? &whole.m : &whole.n) = RUNGS_MAX_SIDE;
    whole.stride_a = rows * (call->transa != RUNGS_OP_N ? 1 : call->lda);
    whole.stride_b = cols * (call->transb != RUNGS_OP_N ? call->ldb : 1);
    whole.stride_c = rows * call->ldc + cols;
    rest.m -= whole.batch * rows;
    rest.n -= whole.batch * cols;
    rest.a += whole.batch * whole.stride_a;
    rest.b += whole.batch * whole.stride_b;
    rest.c += whole.batch * whole.stride_c;
    if (call->epilogue.c != NULL) {
        whole.epilogue.stride_c = whole.stride_c;
        rest.epilogue.c += whole.batch * whole.stride_c;
    }
    if (call->epilogue.bias != NULL) {
        whole.epilogue.stride_bias = cols;
        rest.epilogue.bias += whole.batch * cols;
    }
    return (rungs_chunk_batch){whole, rest};
}

rungs_problem rungs_chunk_at(const rungs_arguments *call, int64_t product, int64_t row,
                             int64_t col) {
    rungs_problem chunk = rungs_chunk_shape(call, product, row, col);
    if (call->has_arrays) { /* whose matrices are never cut */
        chunk.c_array += product;
        if (rungs_has_product(call)) chunk.a_array += product, chunk.b_array += product;
        return chunk;
    }
    const rungs_epilogue *e = &call->epilogue;
    chunk.c = call->c + (product * call->stride_c + row * call->ldc + col);
    chunk.activation = e->activation;
    if (e->bias != NULL) {
        chunk.bias = e->bias + (product * e->stride_bias + col);
        chunk.stride_bias = e->stride_bias;
    }
    if (rungs_has_product(call)) {
        chunk.a = call->a + product * call->stride_a + (chunk.transa ? row : row * call->lda);
        chunk.b = call->b + product * call->stride_b + (chunk.transb ? col * call->ldb : col);
        if (e->c != NULL) chunk.old_c_offset = (intptr_t)e->c - (intptr_t)call->c;
    } else if (e->c != NULL) { /* as scale.h takes it */
        chunk.a = e->c + (product * e->stride_c + row * e->ldc + col);
        chunk.lda = e->ldc;
        chunk.stride_a = e->stride_c;
    }
    return chunk;
}
