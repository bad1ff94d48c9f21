/* rungs_sgemm_batched, whose matrices are listed in arrays of pointers. */
#include <stdlib.h>

#include "example.h"
#include "expect.h"
#include "pair_arrays.h"

static gpu g;

static void expect_right(const char *kernel, problem p) {
    const example e = example_of(p);
    const pair_arrays arrays = arrays_create(&e.pair);
    MUST(rungs_set_kernel(g.rungs, kernel));
    MUST(pair_multiply(&e.pair, g.rungs)); /* so that the handle has a choice for strides */
    EXPECT(was_computed(&e, g.stream), "with strides");
    EXPECT(arrays_multiply(&e.pair, &arrays, g.rungs) == RUNGS_SUCCESS, rungs_last_error());
    EXPECT(was_computed(&e, g.stream), message_of("%s %s", kernel, problem_flags(&p).text).text);
    arrays_destroy(&arrays);
    example_destroy(&e);
}

static problem batch_of(int batch, shape size, float alpha) {
    return (problem){size, .alpha = alpha, .beta = 2, .routine = ROUTINE_BATCHED, .batch = batch};
}

static void test_every_kernel(void) {
    uint64_t state = 1;
    const int rounds = gpu_is_emulated() ? 6 : 60;
    for (int index = rungs_ladder_size(); rungs_kernel_name(index) != NULL; index++) {
        const char *name = rungs_kernel_name(index);
        if (rungs_check_support(name) != RUNGS_SUCCESS || strcmp(name, "matrix-vector") == 0)
            continue;
        for (int i = 0; i < rounds; i++)
            expect_right(name, random_batched(&state, i < 6 ? 30 : 200, 6));
    }
}

static void test_refusals(void) {
    const example e = example_of(batch_of(2, (shape){3, 4, 5}, 1));
    const pair_arrays arrays = arrays_create(&e.pair);
    MUST(rungs_set_kernel(g.rungs, "tiled"));
    EXPECT(arrays_multiply(&e.pair, &arrays, g.rungs) == RUNGS_UNSUPPORTED, "a rung");
    EXPECT_TEXT(rungs_last_error(), "tiled does not take arrays of pointers");
    MUST(rungs_set_kernel(g.rungs, NULL));

    product_pair wide = e.pair;
    wide.problem.size.n = RUNGS_MAX_SIDE + 1;
    EXPECT(arrays_multiply(&wide, &arrays, g.rungs) == RUNGS_UNSUPPORTED, "a long side");
    EXPECT_TEXT(rungs_last_error(), "m and n must be at most 262144");

    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        pair_arrays bad = arrays;
        bad.at[role] = NULL;
        EXPECT(arrays_multiply(&e.pair, &bad, g.rungs) == RUNGS_BAD_ARGUMENT, "no array");
        EXPECT_TEXT(rungs_last_error(), message_of("%c is NULL", "abc"[role]).text);
        bad.at[role] = (float **)((float *)arrays.at[role] + 1);
        EXPECT(arrays_multiply(&e.pair, &bad, g.rungs) == RUNGS_BAD_ARGUMENT, "a shifted array");
        EXPECT_TEXT(rungs_last_error(), "aligned to 8 bytes");
    }
    EXPECT(pair_holds(&e.pair, g.stream, &e.pair.host[MATRIX_C]), "nothing was written");
    arrays_destroy(&arrays);
    example_destroy(&e);
}

int main(void) {
    const int code = gpu_open(&g, 0);
    if (code != EXIT_OK) return code;
    test_every_kernel();
    expect_right("auto", batch_of(3, (shape){9, 8, 7}, 0));
    expect_right("auto", batch_of(3, (shape){200, 1, 300}, 1));
    expect_right("auto", batch_of(RUNGS_MAX_BATCH + 5, (shape){2, 1, 2}, 1));
    if (!gpu_is_emulated())
        expect_right("short-k", batch_of(RUNGS_MAX_BATCH + 5, (shape){2, 3, 2}, 1));
    /* With strides, this goes to a rung. */
    const example large = example_for_split();
    expect_right("auto-fast", batch_of(1, large.pair.problem.size, 1));
    example_destroy(&large);
    test_refusals();
    gpu_close(&g);
    return conclude();
}
