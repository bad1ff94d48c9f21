#include "core/problem.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const routine_names[] = {"sgemm", "batched", "sgemv"};
const char *const epilogue_names[] = {"none", "default",   "relu",     "gelu",
                                      "bias", "relu-bias", "gelu-bias"};

int problem_batch(const problem *p) {
    return p->routine == ROUTINE_BATCHED && p->batch != 0 ? p->batch : 1;
}

int problem_incx(const problem *p) {
    return p->routine == ROUTINE_SGEMV && p->incx != 0 ? p->incx : 1;
}

int problem_incy(const problem *p) {
    return p->routine == ROUTINE_SGEMV && p->incy != 0 ? p->incy : 1;
}

static storage vector_storage(int64_t elements, int64_t increment) {
    const int64_t ld = llabs(increment);
    return (storage){elements, 1, ld, 1, elements * ld, true, increment < 0};
}

storage problem_storage(const problem *p, matrix_role role) {
    const int64_t rows = role == MATRIX_B ? p->size.k : p->size.m;
    if (p->routine == ROUTINE_SGEMV && role != MATRIX_A)
        return vector_storage(rows, role == MATRIX_B ? problem_incx(p) : problem_incy(p));
    const int64_t cols = role == MATRIX_A ? p->size.k : p->size.n;
    const bool transposed = (role == MATRIX_A && p->transa) || (role == MATRIX_B && p->transb);
    const bool by_rows = p->row_major != transposed;
    const int64_t outer_size = by_rows ? rows : cols, inner_size = by_rows ? cols : rows;
    const int64_t ld = (inner_size > 0 ? inner_size : 1) + p->pad;
    const int64_t gap = p->routine == ROUTINE_BATCHED ? p->pad : 0;
    return (storage){outer_size, inner_size, ld, problem_batch(p), outer_size * ld + gap, by_rows};
}

const char *layout_name(const problem *p) {
    return p->row_major ? "row" : "col";
}

double problem_flops(const problem *p) {
    return 2.0 * p->size.m * p->size.n * p->size.k * problem_batch(p);
}

static message title_of_product(const problem *p) {
    const message common = message_of("%dx%dx%d %s %c", p->size.m, p->size.n, p->size.k,
                                      layout_name(p), "NT"[p->transa]);
    if (p->routine == ROUTINE_SGEMM) return message_of("%s%c", common.text, "NT"[p->transb]);
    if (p->routine == ROUTINE_BATCHED)
        return message_of("%s%c, batch of %d", common.text, "NT"[p->transb], problem_batch(p));
    if (problem_incx(p) == 1 && problem_incy(p) == 1) return message_of("sgemv %s", common.text);
    return message_of("sgemv %s, incx %d, incy %d", common.text, problem_incx(p), problem_incy(p));
}

message problem_title(const problem *p) {
    if (p->epilogue == EPILOGUE_NONE) return title_of_product(p);
    return message_of("%s, %s epilogue", title_of_product(p).text, epilogue_names[p->epilogue]);
}

message problem_and_input(const problem *p) {
    return message_of("%s, %s input", problem_title(p).text, input_names[p->input]);
}

static message routine_flags(const problem *p) {
    if (p->routine == ROUTINE_SGEMM) return message_of("--transb %c", "NT"[p->transb]);
    if (p->routine == ROUTINE_BATCHED)
        return message_of("--transb %c --batch %d", "NT"[p->transb], problem_batch(p));
    return message_of("--routine sgemv --incx %d --incy %d", problem_incx(p), problem_incy(p));
}

message problem_flags(const problem *p) {
    const bool is_lt = p->epilogue != EPILOGUE_NONE;
    return message_of(
        "--sizes %dx%dx%d --layout %s --transa %c %s --alpha %.9g --beta %.9g --pad %d "
        "--offset %d --input %s --seed %" PRIu32 "%s%s",
        p->size.m, p->size.n, p->size.k, layout_name(p), "NT"[p->transa], routine_flags(p).text,
        p->alpha, p->beta, p->pad, p->offset, input_names[p->input], p->seed,
        is_lt ? " --epilogue " : "", is_lt ? epilogue_names[p->epilogue] : "");
}

static int random_dim(uint64_t *state, int largest) {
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
    p.size.m = random_dim(state, largest);
    p.size.n = random_dim(state, largest);
    p.size.k = random_dim(state, largest);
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

problem random_sgemv(uint64_t *state, int largest) {
    static const int increments[] = {1, 1, 1, -1, 2, -3, 4, -4};
    problem p = random_problem(state, largest);
    p.routine = ROUTINE_SGEMV;
    p.size.n = 1;
    p.transb = false;
    p.incx = increments[random_below(state, COUNT_OF(increments))];
    p.incy = increments[random_below(state, COUNT_OF(increments))];
    return p;
}

problem random_batched(uint64_t *state, int largest, int largest_batch) {
    problem p = random_problem(state, largest);
    p.routine = ROUTINE_BATCHED;
    p.batch = random_dim(state, largest_batch);
    return p;
}

problem random_of_any_routine(uint64_t *state, int index, int largest, int largest_batch) {
    switch (index % 4) {
    case 1: return random_sgemv(state, largest);
    case 3: return random_batched(state, largest / 4, largest_batch);
    default: return random_problem(state, largest);
    }
}
