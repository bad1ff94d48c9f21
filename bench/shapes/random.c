/* Seeded shapes of every proportion, which no kernel was tuned on. */
#include "shapes/formats.h"

enum { SHAPES = 200, MAX_DRAWN = 16384, MAX_LONG_K = 1000000 };
#define MAX_FLOPS INT64_C(200000000000)
#define MAX_ELEMENTS (INT64_C(1) << 28) /* 1 GiB */

/* In integers, since exp and log differ between C libraries: picks a power of two, then a point
 * up to the next, by rejection sampling with a density of 1/x. */
static int log_uniform(uint64_t *state, int most) {
    enum { OCTAVES = 20, ONE = 1 << 20 };
    for (;;) {
        const int octave = random_below(state, OCTAVES);
        const int point = ONE + random_below(state, ONE);
        const int64_t value = ((int64_t)point << octave) / ONE;
        if (random_below(state, point) < ONE && value <= most) return (int)value;
    }
}

static int draw_dimension(uint64_t *state, int most) {
    const int dimension = log_uniform(state, most);
    if (random_below(state, 2) == 0) return dimension;
    return dimension < 8 ? 8 : (dimension + 4) / 8 * 8;
}

static shape draw_size(uint64_t *state) {
    const int max_k = random_below(state, 10) == 0 ? MAX_LONG_K : MAX_DRAWN;
    for (;;) {
        const int64_t m = draw_dimension(state, MAX_DRAWN);
        const int64_t n = draw_dimension(state, MAX_DRAWN);
        const int64_t k = draw_dimension(state, max_k);
        if (2 * m * n * k <= MAX_FLOPS && m * k <= MAX_ELEMENTS && k * n <= MAX_ELEMENTS)
            return (shape){(int)m, (int)n, (int)k};
    }
}

void draw_random_shapes(const problem *defaults, shape_list *list) {
    _Static_assert((int64_t)MAX_DRAWN * MAX_DRAWN <= MAX_ELEMENTS, "C needs no check");
    uint64_t state = defaults->seed;
    while (list->count < SHAPES) {
        problem p = *defaults;
        p.size = draw_size(&state);
        p.transa = random_below(&state, 2);
        p.transb = random_below(&state, 2);
        shape_list_add(list, &p, REPEATS_COUNT_ONCE);
    }
}
