/* rungs_sgemm_with_epilogue gives the bits of the plain product, with the epilogue applied. */
#include <math.h>
#include <stdlib.h>

#include "example.h"
#include "expect.h"
#include "pair_epilogue.h"

static gpu g;
static uint64_t state = 1;

/* Returns how many outputs were recomputed. */
static int expect_epilogue(const char *kernel, const product_pair *pair, epilogue_kind kind,
                           placement where) {
    MUST(rungs_set_kernel(g.rungs, kernel));
    pair_upload(pair);
    MUST(pair_multiply(pair, g.rungs));
    const host_matrix plain = pair_result(pair, g.stream);

    pair_upload(pair);
    const pair_epilogue e = epilogue_create(pair, kind, where);
    const message about =
        message_of("%s, %s, placement %d, %s", kernel ? kernel : "auto", epilogue_names[kind],
                   where, problem_flags(&pair->problem).text);
    uint64_t recomputed = 0;
    MUST(cudaMemsetAsync(g.recomputed, 0, sizeof recomputed, g.stream));
    EXPECT(epilogue_multiply(pair, &e, g.rungs) == RUNGS_SUCCESS, rungs_last_error());
    EXPECT(epilogue_holds(pair, &e, g.stream, &plain), about.text);
    gpu_copy(&g, &recomputed, g.recomputed, sizeof recomputed);
    epilogue_destroy(&e);
    free(plain.at);
    return (int)recomputed;
}

static void expect_on(const char *kernel, problem p, epilogue_kind kind, placement where) {
    const product_pair pair = pair_create(&p, draw_fraction);
    expect_epilogue(kernel, &pair, kind, where);
    pair_destroy(&pair);
}

static void test_every_kernel(void) {
    const int rounds = gpu_is_emulated() ? 12 : 72;
    for (int index = 0; rungs_kernel_name(index) != NULL; index++) {
        const char *kernel = rungs_kernel_name(index);
        for (int i = 0; i < rounds && rungs_check_support(kernel) == RUNGS_SUCCESS; i++) {
            const problem p = i % 5 == 0 ? random_batched(&state, 20, 4)
                                         : random_problem(&state, i < 12 ? 50 : 500);
            expect_on(kernel, p, EPILOGUE_DEFAULT + i / 2 % 6,
                      (placement)((i + index) % PLACEMENTS));
        }
    }
}

/* The first row's output is a product of two entries that are tiny beside their neighbours. With
 * `all`, every output is. */
static product_pair create_rejected(shape size, bool all) {
    const problem p = {size, .row_major = true, .alpha = 0.5f, .beta = 2, .seed = size.n};
    const product_pair pair = pair_create(&p, draw_fraction);
    for (int row = 0; row < (all ? size.m : 1); row++)
        *element(&pair.host[MATRIX_A], row, 0) = 0x1p40f;
    for (int col = 0; col < (all ? size.n : 3); col++) *element(&pair.host[MATRIX_B], 0, col) = 0;
    return pair;
}

static void test_repair(const char *kernel) {
    if (rungs_check_support(kernel) != RUNGS_SUCCESS) return;
    static const shape sizes[] = {{70, 40, 30}, {39, 67, 30}, {20, 36, 700}};
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const shape size = sizes[i / 2];
        const product_pair pair = create_rejected(size, i % 2);
        const int recomputed = expect_epilogue(kernel, &pair, EPILOGUE_GELU_BIAS, APART);
        /* With a long k, only the first slice may be recomputed, and it counts its share. */
        EXPECT(size.k > 30 ? recomputed > 0 : recomputed == (i % 2 ? size.m * size.n : 3),
               message_of("%s recomputed %d in case %d", kernel, recomputed, i).text);
        pair_destroy(&pair);
    }
}

static float draw_special(uint64_t *from) {
    static const float specials[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 1e-40f, -1e-40f, 0};
    const int nth = random_below(from, 100);
    return nth < COUNT_OF(specials) ? specials[nth] : 12 * draw_fraction(from);
}

/* With no product, C goes through the activation alone. */
static void test_no_product(void) {
    for (int i = 0; i < 6 * PLACEMENTS; i++) {
        const problem p = {
            {90, 70, 1}, i % 2, .beta = i % 5 ? 1 : 0, .seed = i, .routine = ROUTINE_BATCHED,
            .batch = 2};
        const product_pair pair = pair_create(&p, draw_special);
        expect_epilogue(NULL, &pair, EPILOGUE_DEFAULT + i % 6, (placement)(i / 6));
        pair_destroy(&pair);
    }
}

/* Cut into chunks, or into a batch of them, along the bias and across it. */
static void test_chunks(void) {
    const int side = 2 * RUNGS_MAX_SIDE + 3;
    for (int i = 0; i < (gpu_is_emulated() ? 2 : 12); i++) {
        const problem p = {i % 2 ? (shape){side, 1, 1} : (shape){1, side, 1}, .row_major = true,
                           .alpha = 1, .beta = 1};
        expect_on(i < 6 ? "matrix-vector" : "vectorized", p, EPILOGUE_RELU_BIAS, APART + i / 2 % 3);
    }
}

static void expect_refusal(const product_pair *pair, pair_epilogue e, const char *text) {
    EXPECT(epilogue_multiply(pair, &e, g.rungs) == RUNGS_BAD_ARGUMENT, text);
    EXPECT_TEXT(rungs_last_error(), text);
    EXPECT(!rungs_may_have_written(g.rungs), text);
}

static void test_refusals(void) {
    const problem p = {{5, 6, 7}, .alpha = 1, .beta = 1, .routine = ROUTINE_BATCHED, .batch = 2};
    const product_pair pair = pair_create(&p, draw_integer);
    const pair_epilogue good = epilogue_create(&pair, EPILOGUE_BIAS, OTHER_STEPS);
    pair_epilogue e;
#define REFUSES(change, text) e = good, (change), expect_refusal(&pair, e, text)
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
    REFUSES(e.given.activation = (rungs_activation)3, "activation is 3, but must be");
    REFUSES(e.given.bias = (const float *)((const char *)e.given.bias + 2), "bias is 0x");
    REFUSES(e.given.stride_bias = INT64_MIN, "stride_bias is -");
    REFUSES(e.given.ldc = 4, "ldc is 4, but must be at least 5");
    REFUSES(e.given.stride_c = INT64_MAX, "stride_c is 9");
    REFUSES(e.given.c = e.output.device[MATRIX_C], "c is d, so ldc must be ldd");
    REFUSES(e.output.host[MATRIX_C].ld = 4, "ldd is 4, but must be at least 5");
    REFUSES(e.output.host[MATRIX_C].stride = 4, "stride_d is 4");
    REFUSES(e.output.device[MATRIX_C] = NULL, "d is NULL");
    epilogue_destroy(&good);
    pair_destroy(&pair);
}

/* Only the emulator can refuse the launches from the Nth on, which also counts them. */
static void test_launches(void) {
    const example x = example_of((problem){{40, 40, 8}, .alpha = 1, .beta = 1});
    const struct {
        const char *kernel;
        placement where;
        const char *launches, *one_more;
    } ways[] = {{NULL, APART, "1", "2"},
                {"software-pipelined", APART, "1", "2"},
                {"short-k", SHIFTED, "2", "3"},
                {"tiled", APART, "3", "4"}};
    for (int i = 0; i < COUNT_OF(ways); i++) {
        const pair_epilogue e = epilogue_create(&x.pair, EPILOGUE_RELU_BIAS, ways[i].where);
        MUST(rungs_set_kernel(g.rungs, ways[i].kernel));
        setenv("CPU_GPU_REFUSES", ways[i].one_more, 1);
        EXPECT(epilogue_multiply(&x.pair, &e, g.rungs) == RUNGS_SUCCESS, ways[i].launches);
        EXPECT(epilogue_holds(&x.pair, &e, g.stream, &x.answer), ways[i].launches);
        setenv("CPU_GPU_REFUSES", ways[i].launches, 1);
        EXPECT(epilogue_multiply(&x.pair, &e, g.rungs) == RUNGS_CUDA_ERROR, ways[i].launches);
        unsetenv("CPU_GPU_REFUSES");
        cudaGetLastError();
        MUST(cudaStreamSynchronize(g.stream));
        epilogue_destroy(&e);
    }
    example_destroy(&x);
}

/* The next kernel starts again from C, even if D has been written. */
static void test_fallback(void) {
    const example x = example_of((problem){{40, 40, 8}, .alpha = 1, .beta = 1});
    MUST(rungs_set_kernel(g.rungs, NULL));
    for (placement where = IN_PLACE; where < PLACEMENTS; where++) {
        pair_upload(&x.pair);
        const pair_epilogue e = epilogue_create(&x.pair, EPILOGUE_RELU_BIAS, where);
        setenv("CPU_GPU_REFUSES_ONCE", where >= OTHER_STEPS ? "2" : "1", 1);
        EXPECT(epilogue_multiply(&x.pair, &e, g.rungs) == RUNGS_SUCCESS, rungs_last_error());
        EXPECT(getenv("CPU_GPU_REFUSES_ONCE") == NULL, "a launch was refused");
        EXPECT(epilogue_holds(&x.pair, &e, g.stream, &x.answer), "after a refusal");
        epilogue_destroy(&e);
    }
    example_destroy(&x);
}

int main(void) {
    const int code = gpu_open(&g, 0);
    if (code != EXIT_OK) return code;
    MUST(rungs_count_recomputed(g.rungs, g.recomputed));
    test_every_kernel();
    test_repair("split-mma");
    test_repair("split-fp16");
    test_repair("fused-split");
    test_no_product();
    test_chunks();
    test_refusals();
    if (gpu_is_emulated()) test_launches();
    if (gpu_is_emulated()) test_fallback();
    gpu_close(&g);
    return conclude();
}
