#include "diagnosis/test_suite.h"

#include <string.h>

/* Below this dimension, the map of C shows nothing, and one mistake looks like another. */
enum { SMALLEST_DIM = 4, MOST_RESTARTS = 6 };

static bool ends_process(const diagnosis *d) {
    return d->flaw == FLAW_FAULT || d->flaw == FLAW_CRASH || d->flaw == FLAW_TOO_SLOW;
}

static bool is_same_flaw(const diagnosis *a, const diagnosis *b) {
    return a->flaw == b->flaw && a->variant == b->variant;
}

static bool is_same_problem(const problem *a, const problem *b) {
    return strcmp(problem_flags(a).text, problem_flags(b).text) == 0;
}

/* A smaller shape counts only if it shows the same flaw: a kernel that drops the tail of k would
 * only write zeros on a k shorter than its tile. */
typedef struct search {
    const test_runner *t;
    probe smallest;
    diagnosis found;
    int restarts;
} search;

static bool try_smaller(search *s, shape size) {
    probe smaller = s->smallest;
    smaller.problem.size = size;
    message why;
    if (s->restarts >= MOST_RESTARTS || interrupted() ||
        problem_flops(&smaller.problem) >= problem_flops(&s->smallest.problem) ||
        !meets_constraints(&s->t->constraints, &smaller.problem, &why))
        return false;
    const bool has_memory = s->found.flaw == FLAW_REPLAYS;
    if (has_memory) s->t->restart_process(s->t->context);
    const diagnosis d = s->t->try_probe(s->t->context, &smaller);
    s->restarts += has_memory || ends_process(&d);
    if (!is_same_flaw(&d, &s->found)) return false;
    s->smallest = smaller;
    s->found = d;
    return true;
}

/* 4, 5, 8, 9, 16, 17, and so on. */
static int next_dim(int dim) {
    return dim % 2 == 0 ? dim + 1 : 2 * (dim - 1);
}

static int at_most(int dim, int most) {
    return dim < most ? dim : most;
}

/* Caps the dimensions in the mask `which` (1 m, 2 n, 4 k) at the least size that still fails. */
static void shrink_dims(search *s, int which) {
    const shape was = s->smallest.problem.size;
    shape tried = was;
    for (int dim = SMALLEST_DIM; dim < 1 << 20; dim = next_dim(dim)) {
        problem p = s->smallest.problem;
        p.size = (shape){which & 1 ? at_most(dim, was.m) : was.m,
                         which & 2 ? at_most(dim, was.n) : was.n,
                         which & 4 ? at_most(dim, was.k) : was.k};
        const shape size = fit_to_constraints(&s->t->constraints, p).size;
        if (memcmp(&size, &tried, sizeof size) != 0 && try_smaller(s, size)) return;
        tried = size;
    }
}

/* Reruns the problem in a new process, as the user's command would, and keeps the new evidence. */
static bool reproduces(const test_runner *t, test_result *r) {
    t->restart_process(t->context);
    const diagnosis again = t->try_probe(t->context, &(probe){r->problem, true});
    if (is_same_flaw(&again, &r->found)) r->found = again;
    return is_flawed(&again);
}

static void minimize(const test_runner *t, const probe *failed, const diagnosis *d,
                     test_result *r) {
    *r = (test_result){r->passed, *d, failed->problem, .repeats = true};
    if (d->flaw == FLAW_TOO_SLOW) return; /* each try could cost the whole time limit */

    search s = {t, *failed, *d};
    static const int orders[] = {7, 3, 4, 1, 2};
    for (int i = 0; i < COUNT_OF(orders); i++) shrink_dims(&s, orders[i]);
    test_result smallest = {r->passed, s.found, s.smallest.problem, .repeats = true};
    if (reproduces(t, &smallest))
        *r = smallest;
    else /* a race may need the larger problem to show every time */
        r->repeats = !is_same_problem(&smallest.problem, &r->problem) && reproduces(t, r);
}

/* Returns whether to go on. */
static bool run_test(const test_runner *t, const probe *p, test_result *r) {
    if (interrupted()) return false;
    const diagnosis d = t->try_probe(t->context, p);
    if (is_flawed(&d)) {
        /* The probe may have found the flaw with another alpha and beta, so go on with those. */
        probe failed = *p;
        if (d.alpha != 0) failed.problem.alpha = d.alpha, failed.problem.beta = d.beta;
        minimize(t, &failed, &d, r);
        return false;
    }
    if (r->passed == 0 || d.flaw == FLAW_UNSUPPORTED ||
        (d.flaw == FLAW_NONE && p->problem.routine == ROUTINE_SGEMM &&
         problem_flops(&p->problem) > problem_flops(&r->problem))) {
        r->found = d;
        r->problem = p->problem;
    }
    if (d.flaw == FLAW_NOT_TRIED && d.variant == TOO_LARGE) r->left_out = d.finding;
    r->passed += d.flaw == FLAW_NONE;
    return !has_ended(r);
}

void test_one_problem(const test_runner *t, const problem *p, test_result *result) {
    run_test(t, &(probe){as_row_major(p), true}, result);
}

/* What a problem has that those before it lacked. */
typedef enum new_feature { SQUARE, RECTANGULAR, RAGGED, OTHER } new_feature;

typedef struct fixed_test {
    shape size;
    new_feature feature;
    float alpha, beta;
    bool thorough;
} fixed_test;

/* The smallest power of two whose multiples the kernel gets right, judging by two shapes each. */
static int least_multiple(const test_runner *t, problem p) {
    int multiple = t->round_dim;
    for (; multiple > 2 && !interrupted(); multiple /= 2) {
        const int half = multiple / 2;
        p.size = (shape){3 * half, half, 5 * half};
        problem second = p;
        second.size = (shape){half, 3 * half, half};
        const problem both[] = {fit_to_constraints(&t->constraints, p),
                                fit_to_constraints(&t->constraints, second)};
        for (int i = 0; i < COUNT_OF(both); i++)
            if (t->try_probe(t->context, &(probe){both[i]}).flaw != FLAW_NONE) return multiple;
    }
    return multiple;
}

static void suggest_constraint(const test_runner *t, new_feature feature, test_result *r) {
    const flaw found = r->found.flaw;
    const bool is_about_shape = found != FLAW_TOO_SLOW && found != FLAW_NONDETERMINISTIC &&
                                found != FLAW_RACE && found != FLAW_PRECISION;
    if (r->passed == 0 || !is_about_shape || !r->repeats) return;
    const shape size = r->problem.size;
    if (feature == RECTANGULAR && (size.m != size.n || size.n != size.k))
        explain(&r->elsewhere, "It was right on a square: are m, n and k mixed up? If it is meant "
                               "only for squares:\n#define SGEMM_SQUARE_ONLY 1");
    if (feature != RAGGED) return;
    const int multiple = least_multiple(t, r->problem);
    if (size.m % multiple == 0 && size.n % multiple == 0 && size.k % multiple == 0) return;
    explain(&r->elsewhere,
            "It was right where m, n and k were multiples of %d. If it is meant only for "
            "those:\n#define SGEMM_MULTIPLE_OF %d",
            multiple, multiple);
}

static bool run_fixed_tests(const test_runner *t, uint32_t seed, test_result *r) {
    const int dim = t->round_dim;
    const fixed_test tests[] = {
        {{dim, dim, dim}, SQUARE, 1, 0},
        {{dim, dim, dim}, SQUARE, 2, -0.5f},
        {{dim, dim, dim}, SQUARE, 0.3f, 1},
        {{2 * dim, dim, dim}, RECTANGULAR, 1, 0},
        {{dim, 2 * dim, dim}, RECTANGULAR, 1, 0},
        {{dim, dim, 2 * dim}, RECTANGULAR, 1, 0},
        {{dim, dim, dim + 1}, RAGGED, 1, 0},
        {{dim + 1, dim, dim}, RAGGED, 1, 0},
        {{dim, dim + 1, dim}, RAGGED, 1, 0},
        {{dim + 4, dim - 4, dim - 12}, RAGGED, -1.5f, 0.7f},
        {{35, 79, 19}, RAGGED, 1, 0},
        {{17, 17, 17}, RAGGED, 2, 3},
        {{1, 100, 33}, OTHER, 1, 0},
        {{100, 1, 33}, OTHER, 1, 0},
        {{33, 33, 1}, OTHER, 1, 0},
        {{1, 1, 1}, OTHER, 1, 0},
        {{8, 8, 16 * dim}, OTHER, 1, 0},
        {{4 * dim, 4 * dim, 4 * dim}, OTHER, 1, 0, true}, /* fills the GPU, for races */
    };
    problem previous = {{0}};
    for (const fixed_test *f = tests; f < tests + COUNT_OF(tests); f++) {
        const problem p =
            fit_to_constraints(&t->constraints, (problem){f->size, true, .alpha = f->alpha,
                                                          .beta = f->beta, .seed = seed});
        if (f->thorough ? t->is_interpreted : is_same_problem(&p, &previous)) continue;
        previous = p;
        if (run_test(t, &(probe){p, f->thorough}, r)) continue;
        if (is_flawed(&r->found)) suggest_constraint(t, f->feature, r);
        return false;
    }
    return true;
}

test_result run_test_suite(const test_runner *t, uint32_t seed, int random_count) {
    test_result result = {0};
    if (!run_fixed_tests(t, seed, &result)) return result;
    uint64_t state = seed;
    for (int i = 0; i < random_count; i++) {
        const int largest = t->round_dim * 3 / 2;
        const problem p = t->constraints.is_descriptor && !t->is_interpreted
                              ? random_of_any_routine(&state, i, largest, 10)
                              : random_problem(&state, largest);
        if (!run_test(t, &(probe){fit_to_constraints(&t->constraints, p)}, &result)) break;
    }
    return result;
}
