/* The products' argument checks, against the rules as BLAS states them. */
#include <inttypes.h>

#include "api/arguments.h"
#include "api/chunks.h"
#include "core/common.h"
#include "expect.h"

static float memory[4];

static int64_t at_least_1(int64_t x) {
    return x > 1 ? x : 1;
}

static rungs_arguments valid_call(uint64_t *state) {
    rungs_arguments call = {.alpha = 1, .batch = 1, .a = memory, .b = memory + 1, .c = memory + 2};
    call.layout = (rungs_layout)(RUNGS_ROW_MAJOR + random_below(state, 2));
    call.transa = (rungs_op)(RUNGS_OP_N + random_below(state, 3));
    call.transb = (rungs_op)(RUNGS_OP_N + random_below(state, 3));
    call.m = random_below(state, 9);
    call.n = random_below(state, 9);
    call.k = random_below(state, 9);
    const bool plain_a = call.transa == RUNGS_OP_N, plain_b = call.transb == RUNGS_OP_N;
    if (call.layout == RUNGS_COL_MAJOR) {
        call.lda = at_least_1(plain_a ? call.m : call.k);
        call.ldb = at_least_1(plain_b ? call.k : call.n);
        call.ldc = at_least_1(call.m);
    } else {
        call.lda = at_least_1(plain_a ? call.k : call.m);
        call.ldb = at_least_1(plain_b ? call.n : call.k);
        call.ldc = at_least_1(call.n);
    }
    return call;
}

static void expect_refusal(const rungs_arguments *call, const char *start) {
    EXPECT(rungs_check_arguments(call) == RUNGS_BAD_ARGUMENT, start);
    EXPECT(strncmp(rungs_last_error(), start, strlen(start)) == 0, rungs_last_error());
    EXPECT_TEXT(rungs_last_error(), "but must");
}

/* Each number in turn is put just under its least value. */
static void test_numbers(const rungs_arguments *valid) {
    static const char *const names[] = {"m", "n", "k", "lda", "ldb", "ldc"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        rungs_arguments call = *valid;
        int64_t *const numbers[] = {&call.m, &call.n, &call.k, &call.lda, &call.ldb, &call.ldc};
        const int64_t least = i < 3 ? 0 : *numbers[i];
        *numbers[i] = least - 1;
        message start;
        explain(&start, "%s is %" PRId64 ", but must be %s%" PRId64, names[i], least - 1,
                i < 3 ? "" : "at least ", least);
        expect_refusal(&call, start.text);
    }
}

static void test_pointers(const rungs_arguments *valid) {
    const bool writes = valid->m > 0 && valid->n > 0, reads = writes && valid->k > 0;
    rungs_arguments call = *valid;
    call.a = NULL;
    EXPECT((rungs_check_arguments(&call) == RUNGS_SUCCESS) == !reads, "a is NULL");
    call.alpha = 0;
    EXPECT(rungs_check_arguments(&call) == RUNGS_SUCCESS, "a is NULL, and alpha 0");
    call.c = NULL;
    EXPECT((rungs_check_arguments(&call) == RUNGS_SUCCESS) == !writes, "c is NULL");
    call = *valid;
    call.b = (const float *)((const char *)memory + 2);
    if (reads) expect_refusal(&call, "b is 0x");
}

static void test_enumerations(const rungs_arguments *valid, int value) {
    rungs_arguments call = *valid;
    memcpy(&call.transb, &value, sizeof value);
    expect_refusal(&call, "transb is");
    memcpy(&call.transa, &value, sizeof value);
    expect_refusal(&call, "transa is");
    memcpy(&call.layout, &value, sizeof value);
    expect_refusal(&call, "layout is");
}

/* UndefinedBehaviorSanitizer watches these for overflow. */
static void test_extremes(const rungs_arguments *valid, uint64_t *state) {
    static const int64_t extremes[] = {INT64_MIN, 1, INT32_MAX, INT64_C(1) << 40, INT64_MAX};
    rungs_arguments call = *valid;
    int64_t *const numbers[] = {&call.m, &call.n, &call.k, &call.lda, &call.ldb, &call.ldc};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = extremes[random_below(state, COUNT_OF(extremes))];
    const bool accepted = rungs_check_arguments(&call) == RUNGS_SUCCESS;
    EXPECT(!accepted || (double)call.m * (double)call.n < 0x1p62, "a C that no memory holds");
}

static void test_batches(const rungs_arguments *valid, uint64_t *state) {
    rungs_arguments call = *valid;
    call.batch = -1 - random_below(state, 5);
    expect_refusal(&call, "batch is");
    call.batch = random_below(state, 4);
    call.stride_a = random_below(state, 19) - 9;
    call.stride_c = random_below(state, 19) - 9;
    const bool several = call.batch > 1 && call.m > 0 && call.n > 0;
    if (several && imaxabs(call.stride_c) < (call.layout == RUNGS_ROW_MAJOR ? call.n : call.m)) {
        expect_refusal(&call, "stride_c is");
        return;
    }
    EXPECT(rungs_check_arguments(&call) == RUNGS_SUCCESS, rungs_last_error());
    call.stride_b = random_below(state, 2) ? INT64_MIN : INT64_MAX;
    EXPECT((rungs_check_arguments(&call) != RUNGS_SUCCESS) == (several && call.k > 0), "stride_b");
}

/* A batch is cut so that every product is in one chunk, whose tiles an int can count. */
static void test_chunks_of_batch(uint64_t *state) {
    const rungs_arguments call = {.m = 1 + random_below(state, 1 << random_below(state, 20)),
                                  .n = 1 + random_below(state, 1 << random_below(state, 20)),
                                  .batch = 1 + random_below(state, 100000)};
    const rungs_problem first = rungs_chunk_shape(&call, 0, 0, 0);
    const int64_t start_of_last = (call.batch - 1) / first.batch * first.batch;
    EXPECT(start_of_last + rungs_chunk_shape(&call, start_of_last, 0, 0).batch == call.batch,
           "the end");
    EXPECT(first.batch <= RUNGS_MAX_BATCH &&
               (double)first.m * first.n * first.batch / 64 <= INT32_MAX,
           "size");
}

static void test_vectors(uint64_t *state) {
    static const int64_t increments[] = {1, -1, 7, -3, 0, INT64_MIN, INT64_MAX};
    rungs_vector_arguments call = {.alpha = 1, .a = memory, .x = memory, .y = memory};
    call.layout = (rungs_layout)(RUNGS_ROW_MAJOR + random_below(state, 2));
    call.trans = (rungs_op)(RUNGS_OP_N + random_below(state, 3));
    call.m = random_below(state, 6) - 1;
    call.n = random_below(state, 6) - 1;
    call.lda = random_below(state, 6);
    const int x = random_below(state, COUNT_OF(increments)),
              y = random_below(state, COUNT_OF(increments));
    call.incx = increments[x];
    call.incy = increments[y];

    const bool plain = call.trans == RUNGS_OP_N, empty = call.m == 0 || call.n == 0;
    const struct {
        bool is_bad;
        const char *start;
    } rules[] = {
        {call.m < 0, "m is"},
        {call.n < 0, "n is"},
        {call.lda < at_least_1(call.layout == RUNGS_COL_MAJOR ? call.m : call.n), "lda is"},
        {x == 4 || (x > 4 && !empty && (plain ? call.n : call.m) > 1), "incx is"},
        {y == 4 || (y > 4 && !empty && (plain ? call.m : call.n) > 1), "incy is"},
    };
    const rungs_status status = rungs_check_vector_arguments(&call);
    for (int i = 0; i < COUNT_OF(rules); i++) {
        if (!rules[i].is_bad) continue;
        EXPECT(status == RUNGS_BAD_ARGUMENT &&
                   strstr(rungs_last_error(), rules[i].start) == rungs_last_error(),
               rules[i].start);
        return;
    }
    EXPECT(status == RUNGS_SUCCESS, rungs_last_error());
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < 3000; i++) {
        const rungs_arguments valid = valid_call(&state);
        EXPECT(rungs_check_arguments(&valid) == RUNGS_SUCCESS, rungs_last_error());
        test_numbers(&valid);
        test_pointers(&valid);
        test_enumerations(&valid, random_below(&state, 101));
        test_extremes(&valid, &state);
        test_batches(&valid, &state);
        test_chunks_of_batch(&state);
        test_vectors(&state);
    }
    return conclude();
}
