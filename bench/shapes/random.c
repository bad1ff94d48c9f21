#include "shapes/random.h"

enum { SHAPES = 200, LONGEST_SIDE = 16384, DEEPEST_K = 1000000 };
#define MOST_FLOPS INT64_C(200000000000)
#define MOST_ELEMENTS (INT64_C(1) << 28) /* 1 GiB */

/* In integers, since exp and log differ between C libraries: any octave, then a point in it that is
 * kept with a chance of one over its size. */
static int log_uniform(uint64_t *state, int most) {
    enum { OCTAVES = 20, ONE = 1 << 20 };
    for (;;) {
        const int octave = random_below(state, OCTAVES);
        const int point = ONE + random_below(state, ONE);
        const int64_t value = ((int64_t)point << octave) / ONE;
        if (random_below(state, point) < ONE && value <= most) return (int)value;
    }
}

static int draw_side(uint64_t *state, int most) {
    const int side = log_uniform(state, most);
    if (random_below(state, 2) == 0) return side;
    return side < 8 ? 8 : (side + 4) / 8 * 8;
}

static shape draw_size(uint64_t *state) {
    const int deepest = random_below(state, 10) == 0 ? DEEPEST_K : LONGEST_SIDE;
    for (;;) {
        const int64_t m = draw_side(state, LONGEST_SIDE);
        const int64_t n = draw_side(state, LONGEST_SIDE);
        const int64_t k = draw_side(state, deepest);
        if (2 * m * n * k <= MOST_FLOPS && m * k <= MOST_ELEMENTS && k * n <= MOST_ELEMENTS)
            return (shape){(int)m, (int)n, (int)k};
    }
}

void draw_random_shapes(const problem *defaults, shape_list *list) {
    _Static_assert((int64_t)LONGEST_SIDE * LONGEST_SIDE <= MOST_ELEMENTS, "C needs no check");
    uint64_t state = defaults->seed;
    while (list->count < SHAPES) {
        problem p = *defaults;
        p.size = draw_size(&state);
        p.transa = random_below(&state, 2);
        p.transb = random_below(&state, 2);
        shape_list_add(list, &p, REPEATS_COUNT_ONCE);
    }
}
