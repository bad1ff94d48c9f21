/* Two elements coincide when a sum of steps times bounded indices equals the distance between the
 * matrices. NumPy's shares_memory poses the question in the same way. */
#include "core/overlap.h"

#include <stdlib.h>

enum { MOST_TERMS = 6, MOST_TRIES = 1 << 16 };
static const int64_t MOST_FLOATS = INT64_C(1) << 59; /* so that no sum overflows */

/* A step times any index from 0 to `last`. */
typedef struct term {
    int64_t step, last;
} term;

typedef struct equation {
    term terms[MOST_TERMS]; /* their steps are positive, and fall */
    int count;
    int64_t reach, target; /* the largest sum of the terms, and the one that is wanted */
    int tries;
} equation;

/* Counting an index down from its last turns a negative step into a positive one. */
static bool add_term(equation *e, int64_t step, int64_t count, int sign) {
    const int64_t last = count - 1;
    if (step == 0 || last == 0) return true;
    if (step > MOST_FLOATS / last || step < -MOST_FLOATS / last) return false;
    const int64_t size = llabs(step);
    if (sign * step < 0) e->target += size * last;
    e->reach += size * last;

    int place = 0;
    while (place < e->count && e->terms[place].step > size) place++;
    if (place == e->count || e->terms[place].step != size) {
        for (int i = e->count++; i > place; i--) e->terms[i] = e->terms[i - 1];
        e->terms[place] = (term){size, 0};
    }
    e->terms[place].last += last;
    return true;
}

static bool add_terms(equation *e, const strided_matrices *x, int sign) {
    return add_term(e, 1, x->rows, sign) && add_term(e, x->ld, x->cols, sign) &&
           add_term(e, x->stride, x->batch, sign);
}

/* Tries each index of one term that leaves a target which the smaller terms can reach. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes MOST_TERMS deep */
static bool may_solve(equation *e, int first, int64_t reach, int64_t target) {
    if (target < 0 || target > reach) return false;
    if (first == e->count) return true;
    const term t = e->terms[first];
    const int64_t rest = reach - t.step * t.last;
    for (int64_t index = target / t.step < t.last ? target / t.step : t.last;
         index >= 0 && target - index * t.step <= rest; index--)
        if (++e->tries > MOST_TRIES || may_solve(e, first + 1, rest, target - index * t.step))
            return true;
    return false;
}

static int64_t in_floats(const void *address) {
    return (int64_t)((uintptr_t)address / sizeof(float));
}

bool may_overlap(strided_matrices x, strided_matrices y) {
    equation e = {.target = in_floats(y.first) - in_floats(x.first)};
    return !add_terms(&e, &x, 1) || !add_terms(&e, &y, -1) || may_solve(&e, 0, e.reach, e.target);
}
