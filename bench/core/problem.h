/* One product to verify and time, and how its matrices lie in memory. */
#pragma once
#include "core/distributions.h"
#include "core/epilogue.h"

typedef struct shape {
    int m, n, k;
} shape;

/* SGEMV is the product with n = 1: op(A) is m x k, x is B and y is C. */
typedef enum blas_routine { ROUTINE_SGEMM, ROUTINE_BATCHED, ROUTINE_SGEMV } blas_routine;
extern const char *const routine_names[ROUTINE_SGEMV + 1];

typedef struct problem {
    shape size;
    bool row_major, transa, transb;
    float alpha, beta;
    int pad;    /* floats added to each leading dimension, and between the matrices of a batch */
    int offset; /* floats by which each matrix is moved off its alignment */
    input_distribution input;
    uint32_t seed;
    blas_routine routine;
    int batch;      /* how many products ROUTINE_BATCHED makes */
    int incx, incy; /* ROUTINE_SGEMV's increments */
    int64_t calls;  /* how often a shape file listed it: its weight in the total time */
    epilogue_kind epilogue;
    bool approximates_tanh; /* only for checking cuBLASLt, whose GELU is that coarse */
} problem;

typedef enum matrix_role { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_ROLES } matrix_role;

/* Memory holds `matrices` matrices, `stride` apart. If `by_rows`, each has `outer_size` rows of
 * op(A), op(B) or C, which are `inner_size` floats long and `ld` apart; otherwise read columns for
 * rows. A vector is rows of one float, which a negative increment stores `backwards`. */
typedef struct storage {
    int64_t outer_size, inner_size, ld, matrices, stride;
    bool by_rows, backwards;
} storage;

/* Each is 1 where the problem leaves it 0, or its routine has no such thing. */
int problem_batch(const problem *p);
int problem_incx(const problem *p);
int problem_incy(const problem *p);

storage problem_storage(const problem *p, matrix_role role);
const char *layout_name(const problem *p);

/* Of one call, with all of its batch. */
double problem_flops(const problem *p);

/* Such as "1000x512x64 col NT", "64x64x64 col NN, batch of 100" or "sgemv 1000x1x64 col T". */
message problem_title(const problem *p);

/* Such as "1000x512x64 col NT, softmax input". */
message problem_and_input(const problem *p);

/* The flags that make the same problem again. */
message problem_flags(const problem *p);

/* Seeded, with dimensions up to `largest`, many of them on or beside a multiple of a tile. */
problem random_problem(uint64_t *state, int largest);
problem random_sgemv(uint64_t *state, int largest);
problem random_batched(uint64_t *state, int largest, int largest_batch);

/* Over consecutive indices, half are plain products, a quarter SGEMV and a quarter batches. */
problem random_of_any_routine(uint64_t *state, int index, int largest, int largest_batch);
