/* may_overlap, against marking every element. */
#include <stdlib.h>

#include "core/common.h"
#include "core/overlap.h"
#include "expect.h"

enum { FLOATS = 2048 };
static float memory[FLOATS];
static uint64_t state = 1;

static strided_matrices any_matrices(void) {
    return (strided_matrices){memory + FLOATS / 2 + random_below(&state, 60),
                              1 + random_below(&state, 5),
                              1 + random_below(&state, 5),
                              random_below(&state, 41) - 10,
                              1 + random_below(&state, 4),
                              random_below(&state, 121) - 60};
}

/* Whether any element already had the other mark. */
static bool mark(strided_matrices x, float with) {
    bool met = false;
    for (int64_t i = 0; i < x.rows * x.cols * x.batch; i++) {
        float *at = (float *)x.first + i % x.rows + i / x.rows % x.cols * x.ld +
                    i / x.rows / x.cols * x.stride;
        met |= *at == -with;
        *at = with;
    }
    return met;
}

static void test_small(void) {
    int overlapping = 0;
    for (int i = 1; i <= 20000; i++) {
        const strided_matrices x = any_matrices(), y = any_matrices();
        mark(x, (float)i);
        const bool met = mark(y, (float)-i);
        overlapping += met;
        EXPECT(may_overlap(x, y) == met && may_overlap(y, x) == met, "a seeded pair");
    }
    EXPECT(overlapping > 5000 && overlapping < 15000, "both answers are common");
}

static strided_matrices at(int64_t offset, int64_t rows, int64_t cols, int64_t ld, int64_t batch,
                           int64_t stride) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read */
    return (strided_matrices){(const void *)(uintptr_t)(4 * offset), rows, cols, ld, batch, stride};
}

static void test_large(void) {
    const int64_t n = 1000000;
    EXPECT(!may_overlap(at(0, n, n, 2 * n, 1, 0), at(n, n, n, 2 * n, 1, 0)), "one above the other");
    EXPECT(may_overlap(at(0, n, n, 2 * n, 1, 0), at(n - 1, n, n, 2 * n, 1, 0)), "by one row");
    EXPECT(!may_overlap(at(0, 64, n, 3072, 16, 64), at(1024, 64, n, 3072, 16, 64)),
           "heads of attention");
    EXPECT(!may_overlap(at(0, 8, 20000, 32, 1, 0), at(8, 8, 10000, 64, 1, 0)),
           "every other column");
    EXPECT(may_overlap(at(0, 1, INT64_MAX, INT64_MIN, 1, 0), at(1, 1, 1, 1, 1, 0)),
           "too large to exist");
    EXPECT(may_overlap(at(0, 1, n * n, 6, 1, 0), at(1, 1, n * n, 4, 1, 0)), "too long to find out");
}

int main(void) {
    test_small();
    test_large();
    return conclude();
}
