#include "pieces.h"

/* A column-major matrix is its row-major transpose, and (A B)^T = B^T A^T. */
rungs_arguments rungs_as_row_major(const rungs_arguments *call) {
    if (call->layout == RUNGS_ROW_MAJOR) return *call;
    return (rungs_arguments){
        .layout = RUNGS_ROW_MAJOR,
        .transa = call->transb,
        .transb = call->transa,
        .m = call->n,
        .n = call->m,
        .k = call->k,
        .alpha = call->alpha,
        .beta = call->beta,
        .a = call->b,
        .b = call->a,
        .c = call->c,
        .lda = call->ldb,
        .ldb = call->lda,
        .ldc = call->ldc,
    };
}

int rungs_piece_size(int64_t remaining) {
    return remaining < RUNGS_MAX_SIDE ? (int)remaining : RUNGS_MAX_SIDE;
}

rungs_problem rungs_piece_at(const rungs_arguments *call, int64_t row, int64_t col) {
    rungs_problem piece = {
        .transa = call->transa != RUNGS_OP_N,
        .transb = call->transb != RUNGS_OP_N,
        .m = rungs_piece_size(call->m - row),
        .n = rungs_piece_size(call->n - col),
        .k = call->k,
        .alpha = call->alpha,
        .beta = call->beta,
        .c = call->c + row * call->ldc + col,
        .lda = call->lda,
        .ldb = call->ldb,
        .ldc = call->ldc,
    };
    if (rungs_has_product(call)) {
        piece.a = call->a + (piece.transa ? row : row * call->lda);
        piece.b = call->b + (piece.transb ? col * call->ldb : col);
    }
    return piece;
}
