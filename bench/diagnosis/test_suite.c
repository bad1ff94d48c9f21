#include "diagnosis/test_suite.h"

#include <string.h>

/* On smaller sides a map shows nothing, and one mistake looks like another. */
enum { LEAST_TELLING_SIDE = 4, MOST_RESTARTS = 6 };

static bool ends_process(const diagnosis *d) {
    return d->flaw == FLAW_FAULT || d->flaw == FLAW_CRASH || d->flaw == FLAW_TOO_SLOW;
}

static bool is_same_story(const diagnosis *a, const diagnosis *b) {
    return a->flaw == b->flaw && a->variety == b->variety;
}

static bool is_same_problem(const problem *a, const problem *b) {
    return strcmp(problem_flags(a).text, problem_flags(b).text) == 0;
}

/* A smaller shape counts only if it tells the same story: a kernel that drops the tail of k would
 * only write zeros on a k shorter than its tile. */
typedef struct search {
    const examiner *e;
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
        !is_within(&s->e->remit, &smaller.problem, &why))
        return false;
    const bool has_memory = s->found.flaw == FLAW_REPLAYS;
    if (has_memory) s->e->start_afresh(s->e->context);
    const diagnosis d = s->e->try_probe(s->e->context, &smaller);
    s->restarts += has_memory || ends_process(&d);
    if (!is_same_story(&d, &s->found)) return false;
    s->smallest = smaller;
    s->found = d;
    return true;
}

/* 4, 5, 8, 9, 16, 17, and so on. */
static int next_side(int side) {
    return side % 2 == 0 ? side + 1 : 2 * (side - 1);
}

static int at_most(int side, int most) {
    return side < most ? side : most;
}

/* Cuts the sides whose bits are set in `which`, all to one length. */
static void shrink_sides(search *s, int which) {
    const shape was = s->smallest.problem.size;
    shape tried = was;
    for (int side = LEAST_TELLING_SIDE; side < 1 << 20; side = next_side(side)) {
        problem p = s->smallest.problem;
        p.size = (shape){which & 1 ? at_most(side, was.m) : was.m,
                         which & 2 ? at_most(side, was.n) : was.n,
                         which & 4 ? at_most(side, was.k) : was.k};
        const shape size = bring_within(&s->e->remit, p).size;
        if (memcmp(&size, &tried, sizeof size) != 0 && try_smaller(s, size)) return;
        tried = size;
    }
}

/* As the command that repeats it would. Its evidence replaces the earlier. */
static bool comes_again(const examiner *e, exam_result *r) {
    e->start_afresh(e->context);
    const diagnosis again = e->try_probe(e->context, &(probe){r->problem, true});
    if (is_same_story(&again, &r->found)) r->found = again;
    return is_flawed(&again);
}

static void pursue(const examiner *e, const probe *failed, const diagnosis *d, exam_result *r) {
    *r = (exam_result){r->passed, *d, failed->problem, .repeats = true};
    if (d->flaw == FLAW_TOO_SLOW) return; /* each try could cost the whole time limit */

    search s = {e, *failed, *d};
    static const int orders[] = {7, 3, 4, 1, 2};
    for (int i = 0; i < COUNT_OF(orders); i++) shrink_sides(&s, orders[i]);
    exam_result smallest = {r->passed, s.found, s.smallest.problem, .repeats = true};
    if (comes_again(e, &smallest))
        *r = smallest;
    else /* a race may need the larger problem to show every time */
        r->repeats = !is_same_problem(&smallest.problem, &r->problem) && comes_again(e, r);
}

/* Returns whether to go on. */
static bool take(const examiner *e, const probe *p, exam_result *r) {
    if (interrupted()) return false;
    const diagnosis d = e->try_probe(e->context, p);
    if (is_flawed(&d)) {
        /* With the scalars that stood in for its own, if those showed the flaw. */
        probe failed = *p;
        if (d.alpha != 0) failed.problem.alpha = d.alpha, failed.problem.beta = d.beta;
        pursue(e, &failed, &d, r);
        return false;
    }
    if (r->passed == 0 || (d.flaw == FLAW_NONE && p->problem.routine == ROUTINE_SGEMM &&
                           problem_flops(&p->problem) > problem_flops(&r->problem))) {
        r->found = d;
        r->problem = p->problem;
    }
    r->passed += d.flaw == FLAW_NONE;
    return true;
}

void examine_problem(const examiner *e, const problem *p, exam_result *result) {
    take(e, &(probe){as_row_major(p), true}, result);
}

/* What a problem has that those before it lacked. */
typedef enum novelty { NOTHING, OBLONG, RAGGED, OTHER } novelty;

typedef struct question {
    shape size;
    novelty is;
    float alpha, beta;
    bool thorough;
} question;

/* The least power of two whose odd multiples it gets right, as far as a few show. */
static int least_multiple(const examiner *e, problem p) {
    int multiple = e->round_side;
    for (; multiple > 2 && !interrupted(); multiple /= 2) {
        const int half = multiple / 2;
        p.size = (shape){3 * half, half, 5 * half};
        problem turned = p;
        turned.size = (shape){half, 3 * half, half};
        const problem both[] = {bring_within(&e->remit, p), bring_within(&e->remit, turned)};
        for (int i = 0; i < COUNT_OF(both); i++)
            if (e->try_probe(e->context, &(probe){both[i]}).flaw != FLAW_NONE) return multiple;
    }
    return multiple;
}

static void say_where_right(const examiner *e, novelty is, exam_result *r) {
    const flaw found = r->found.flaw;
    const bool is_about_shape =
        found != FLAW_TOO_SLOW && found != FLAW_UNSTEADY && found != FLAW_PRECISION;
    if (r->passed == 0 || !is_about_shape || !r->repeats) return;
    const shape size = r->problem.size;
    if (is == OBLONG && (size.m != size.n || size.n != size.k))
        explain(&r->elsewhere, "It was right on a square: are m, n and k mixed up? If it is meant "
                               "only for squares:\n#define SGEMM_SQUARE_ONLY 1");
    if (is != RAGGED) return;
    const int multiple = least_multiple(e, r->problem);
    if (size.m % multiple == 0 && size.n % multiple == 0 && size.k % multiple == 0) return;
    explain(&r->elsewhere,
            "It was right where the sides were multiples of %d. If it is meant only for "
            "those:\n#define SGEMM_MULTIPLE_OF %d",
            multiple, multiple);
}

static bool take_fixed(const examiner *e, uint32_t seed, exam_result *r) {
    const int side = e->round_side;
    const question questions[] = {
        {{side, side, side}, NOTHING, 1, 0},
        {{side, side, side}, NOTHING, 2, -0.5f},
        {{side, side, side}, NOTHING, 0.3f, 1},
        {{2 * side, side, side}, OBLONG, 1, 0},
        {{side, 2 * side, side}, OBLONG, 1, 0},
        {{side, side, 2 * side}, OBLONG, 1, 0},
        {{side, side, side + 1}, RAGGED, 1, 0},
        {{side + 1, side, side}, RAGGED, 1, 0},
        {{side, side + 1, side}, RAGGED, 1, 0},
        {{side + 4, side - 4, side - 12}, RAGGED, -1.5f, 0.7f},
        {{35, 79, 19}, RAGGED, 1, 0},
        {{17, 17, 17}, RAGGED, 2, 3},
        {{1, 100, 33}, OTHER, 1, 0},
        {{100, 1, 33}, OTHER, 1, 0},
        {{33, 33, 1}, OTHER, 1, 0},
        {{1, 1, 1}, OTHER, 1, 0},
        {{8, 8, 16 * side}, OTHER, 1, 0},
        {{4 * side, 4 * side, 4 * side}, OTHER, 1, 0, true}, /* fills the GPU, for races */
    };
    problem previous = {{0}};
    for (const question *q = questions; q < questions + COUNT_OF(questions); q++) {
        const problem p = bring_within(
            &e->remit, (problem){q->size, true, .alpha = q->alpha, .beta = q->beta, .seed = seed});
        if (is_same_problem(&p, &previous) && !q->thorough) continue;
        previous = p;
        if (take(e, &(probe){p, q->thorough}, r)) continue;
        if (is_flawed(&r->found)) say_where_right(e, q->is, r);
        return false;
    }
    return true;
}

exam_result examine(const examiner *e, uint32_t seed, int random_count) {
    exam_result result = {0};
    if (!take_fixed(e, seed, &result)) return result;
    uint64_t state = seed;
    for (int i = 0; i < random_count; i++) {
        const int largest = e->round_side * 3 / 2;
        const problem p = e->remit.is_descriptor ? random_of_any_routine(&state, i, largest, 10)
                                                 : random_problem(&state, largest);
        if (!take(e, &(probe){bring_within(&e->remit, p)}, &result)) break;
    }
    return result;
}
