#include "problem.h"

#include <inttypes.h>

storage problem_storage(const problem *p, matrix_role role) {
    const int64_t rows = role == MATRIX_B ? p->size.k : p->size.m;
    const int64_t cols = role == MATRIX_A ? p->size.k : p->size.n;
    const bool transposed = (role == MATRIX_A && p->transa) || (role == MATRIX_B && p->transb);
    const bool by_rows = p->row_major != transposed;
    const int64_t length = by_rows ? cols : rows;
    return (storage){by_rows ? rows : cols, length, (length > 0 ? length : 1) + p->pad, by_rows};
}

const char *layout_name(const problem *p) {
    return p->row_major ? "row" : "col";
}

double problem_flops(const problem *p) {
    return 2.0 * p->size.m * p->size.n * p->size.k;
}

message problem_title(const problem *p) {
    message title;
    explain(&title, "%dx%dx%d %s %c%c", p->size.m, p->size.n, p->size.k, layout_name(p),
            "NT"[p->transa], "NT"[p->transb]);
    return title;
}

message problem_and_input(const problem *p) {
    message title;
    explain(&title, "%s, %s input", problem_title(p).text, input_names[p->input]);
    return title;
}

message problem_flags(const problem *p) {
    message flags;
    explain(&flags,
            "--sizes %dx%dx%d --layout %s --transa %c --transb %c --alpha %.9g --beta %.9g --pad "
            "%d --offset %d --input %s --seed %" PRIu32,
            p->size.m, p->size.n, p->size.k, layout_name(p), "NT"[p->transa], "NT"[p->transb],
            p->alpha, p->beta, p->pad, p->offset, input_names[p->input], p->seed);
    return flags;
}

static int random_side(uint64_t *state, int largest) {
    const int any = 1 + random_below(state, largest);
    const int round = any < 32 ? any : any / 32 * 32;
    switch (random_below(state, 6)) {
    case 0: return 1 + any % 8;
    case 1: return round;
    case 2: return round > 1 ? round - 1 : 1;
    case 3: return round < largest ? round + 1 : round;
    case 4: return any < 4 ? any : any / 4 * 4;
    default: return any;
    }
}

problem random_problem(uint64_t *state, int largest) {
    static const float alphas[] = {1, 1, -0.75f, 3}, betas[] = {0, 0, 1, -1.5f};
    static const int pads[] = {0, 0, 4, 1, 7}, offsets[] = {0, 0, 0, 1, 2, 3};
    problem p = {0};
    p.size.m = random_side(state, largest);
    p.size.n = random_side(state, largest);
    p.size.k = random_side(state, largest);
    p.row_major = random_below(state, 2);
    p.transa = random_below(state, 2);
    p.transb = random_below(state, 2);
    p.alpha = alphas[random_below(state, COUNT_OF(alphas))];
    p.beta = betas[random_below(state, COUNT_OF(betas))];
    p.pad = pads[random_below(state, COUNT_OF(pads))];
    p.offset = offsets[random_below(state, COUNT_OF(offsets))];
    p.seed = (uint32_t)random_below(state, 1000000);
    return p;
}
