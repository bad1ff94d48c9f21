#include "verify/cases.h"

#include <math.h>

/* clang-format off */
#define ALL(value) {.base = (value)}
#define MEMORY(...) {.listed = true, .memory = {__VA_ARGS__}}
#define COL(m, n, k) {.size = {m, n, k}, .alpha = 1}
#define ROW(m, n, k) {.size = {m, n, k}, .alpha = 1, .row_major = true}
#define SCALED(m, n, k, a, b) {.size = {m, n, k}, .alpha = (a), .beta = (b)}
#define RAMP(n) {.size = {n, n, n}, .alpha = 1, .row_major = true, .input = INPUT_RAMP}
#define SGEMV(m, k, ...) {.size = {m, 1, k}, .routine = ROUTINE_SGEMV, __VA_ARGS__}
#define BATCH(count, m, n, k, ...) {.size = {m, n, k}, .routine = ROUTINE_BATCHED, .batch = (count), __VA_ARGS__}
#define GIVES(...) .has_answer = true, .answer = __VA_ARGS__
#define ONES .inputs = {ALL(1), ALL(1), ALL(1)}
#define SIX_BY_SIX .inputs = {MEMORY(3, 1, 2, 1, 2, 3), MEMORY(0, 1, 2, 1, 2, 3)}
#define FOUR_BY_FOUR .inputs = {MEMORY(1, 2, 3, 4), MEMORY(5, 6, 7, 8)}
#define ROWS_BY_COUNT .inputs = {{.base = 1, .per_row = 1}, MEMORY(1, 2, 3, 4)}
#define SIX_BY_THREE .inputs = {MEMORY(1, 2, 3, 4, 5, 6), MEMORY(1, 10, 100), MEMORY(1, 2)}
#define TWO_PAIRS .inputs = {MEMORY(1, 2, 3, 4, 0, 1, 2, 0), MEMORY(5, 6, 7, 8, 1, 2, 3, 4)}
#define NUMBERED .inputs = {{.per_matrix = 1}, ALL(1), ALL(1)}

static const test_case listed[] = {
    {"layout", ROW(2, 2, 3), SIX_BY_SIX, GIVES(MEMORY(6, 10, 10, 12))},
    {"layout", COL(2, 2, 3), SIX_BY_SIX, GIVES(MEMORY(6, 7, 13, 12))},
    {"layout", ROW(2, 2, 2), FOUR_BY_FOUR, GIVES(MEMORY(19, 22, 43, 50))},
    {"layout", COL(2, 2, 2), FOUR_BY_FOUR, GIVES(MEMORY(23, 34, 31, 46))},
    {"edges", COL(35, 79, 19), ONES, GIVES(ALL(19))},
    {"m and n mixed up", COL(256, 128, 256), .inputs = {{.per_row = 1}, ALL(1)}, GIVES({.per_row = 256})},
    {"2D grid", RAMP(1)},
    {"2D grid", RAMP(16)},
    {"2D grid", RAMP(17)},
    {"2D grid", RAMP(100)},
    {"alpha and beta", SCALED(128, 128, 128, 0.5f, 3), ONES, GIVES(ALL(67))},
    {"beta 0 must not read C", COL(2, 2, 1), .inputs = {ALL(2), ALL(3), ALL(NAN)}, GIVES(ALL(6))},
    {"alpha 0 must not read A or B", SCALED(35, 79, 19, 0, 2), .inputs = {ALL(NAN), ALL(NAN), ALL(3)}, GIVES(ALL(6))},
    {"k = 0 still scales", SCALED(35, 79, 0, 1, 2), ONES, GIVES(ALL(2))},
    {"small values", COL(64, 64, 64), .inputs = {ALL(0x1p-10), ALL(0x1p-10)}, GIVES(ALL(0x1p-14))},
    {"leading dimension under m", ROW(4, 3, 2), ONES, GIVES(ALL(2))},
    {"matrix by vector", COL(5, 1, 5), .inputs = {ALL(1), MEMORY(1, 2, 3, 4, 5)}, GIVES(ALL(15))},
    {"matrix by vector", COL(5, 1, 4), ROWS_BY_COUNT, GIVES(MEMORY(10, 20, 30, 40, 50))},
    {"32-bit indices in C", COL(46341, 46341, 1), ONES, GIVES(ALL(1))},
    {"32-bit indices in A", {.size = {65537, 2, 32769}, .alpha = 1}},
    {"32-bit indices in B", {.size = {2, 65537, 32769}, .alpha = 1}},
    {"grid limit of 65,535", COL(1, 16776961, 1), ONES, GIVES(ALL(1))},
    {"grid limit of 65,535", COL(16776961, 1, 1), ONES, GIVES(ALL(1))},

    {"matrix by vector", SGEMV(5, 5, .alpha = 1), .inputs = {ALL(1), MEMORY(1, 2, 3, 4, 5)}, GIVES(ALL(15))},
    {"matrix by vector", SGEMV(5, 4, .alpha = 1), ROWS_BY_COUNT, GIVES(MEMORY(10, 20, 30, 40, 50))},
    {"layout", SGEMV(2, 3, .alpha = 1), SIX_BY_THREE, GIVES(MEMORY(531, 642))},
    {"layout", SGEMV(2, 3, .alpha = 1, .row_major = true), SIX_BY_THREE, GIVES(MEMORY(321, 654))},
    {"layout", SGEMV(2, 3, .alpha = 1, .transa = true), SIX_BY_THREE, GIVES(MEMORY(321, 654))},
    {"layout", SGEMV(2, 3, .alpha = 1, .row_major = true, .transa = true), SIX_BY_THREE, GIVES(MEMORY(531, 642))},
    {"increments", SGEMV(2, 3, .alpha = 1, .incx = 3, .incy = 2), SIX_BY_THREE, GIVES(MEMORY(531, 642))},
    {"x runs backwards", SGEMV(2, 3, .alpha = 1, .incx = -2), SIX_BY_THREE, GIVES(MEMORY(135, 246))},
    {"y runs backwards", SGEMV(2, 3, .alpha = 1, .beta = 2, .incy = -1), SIX_BY_THREE, GIVES(MEMORY(644, 535))},
    {"alpha and beta", SGEMV(35, 128, .alpha = 0.5f, .beta = 3), ONES, GIVES(ALL(67))},
    {"deep k", SGEMV(33, 500001, .alpha = 1, .transa = true, .incx = -1)},
    {"grid limit of 65,535", SGEMV(16776961, 1, .alpha = 1), ONES, GIVES(ALL(1))},
    {"32-bit indices in A", SGEMV(65537, 32769, .alpha = 1), ONES, GIVES(ALL(32769))},
    {"32-bit indices in A", SGEMV(65537, 32769, .alpha = 1, .transa = true), ONES, GIVES(ALL(32769))},

    {"layout", BATCH(2, 2, 2, 2, .alpha = 1), TWO_PAIRS, GIVES(MEMORY(23, 34, 31, 46, 4, 1, 8, 3))},
    {"layout", BATCH(2, 2, 2, 2, .alpha = 1, .row_major = true), TWO_PAIRS, GIVES(MEMORY(19, 22, 43, 50, 3, 4, 2, 4))},
    {"a batch of one", BATCH(1, 35, 79, 19, .alpha = 1), ONES, GIVES(ALL(19))},
    {"alpha and beta", BATCH(3, 35, 9, 16, .alpha = 0.5f, .beta = 3), NUMBERED, GIVES({.base = 3, .per_matrix = 8})},
    {"k = 0 still scales", BATCH(3, 35, 9, 0, .alpha = 1, .beta = 2, .pad = 1), ONES, GIVES(ALL(2))},
    {"aligned columns in unaligned matrices", BATCH(3, 31, 31, 31, .alpha = 1, .pad = 1)},
    {"grid limit of 65,535", BATCH(65537, 16, 16, 16, .alpha = 1)},
    {"32-bit indices in a batch of C", BATCH(2049, 1024, 1024, 1, .alpha = 1), NUMBERED, GIVES({.per_matrix = 1})},
    {"32-bit indices in a batch of A", BATCH(2049, 1024, 2, 1024, .alpha = 1), NUMBERED, GIVES({.per_matrix = 1024})},

    {"bias and ReLU", {.size = {35, 79, 19}, .alpha = 2, .beta = -1, .epilogue = EPILOGUE_RELU_BIAS}},
    {"bias and GELU", BATCH(3, 36, 8, 16, .alpha = 1, .row_major = true, .epilogue = EPILOGUE_GELU_BIAS)},
};

/* 1024.5 needs 12 bits, and TF32 keeps 11. */
enum { TF32_MAX_K = 64 };

static test_case tf32_case(int k) {
    return (test_case){"TF32 switched on unseen", COL(64, 64, k), .needs_fp32 = true,
                       .inputs = {ALL(1024.5), ALL(1)}, GIVES(ALL(1024.5 * k))};
}
/* clang-format on */

int fixed_case_count(void) {
    return COUNT_OF(listed) + TF32_MAX_K;
}

test_case fixed_case(int index) {
    return index < COUNT_OF(listed) ? listed[index] : tf32_case(index - COUNT_OF(listed) + 1);
}
