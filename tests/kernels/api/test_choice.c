/* Which kernel a call runs, and that it gives the same bits every time. */
#include <stdlib.h>

#include "example.h"
#include "expect.h"

static rungs_handle handle;

static int attribute(enum cudaDeviceAttr which) {
    int value = 0;
    MUST(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static bool supported(const char *name) {
    return rungs_check_support(name) == RUNGS_SUCCESS;
}

static bool runs(const product_pair *pair, const char *name) {
    return pair_multiply(pair, handle) == RUNGS_SUCCESS &&
           strcmp(rungs_last_kernel(handle), name) == 0;
}

/* The kernel that the handle chooses, whose arithmetic must be one that the GPU is quick at. */
static const char *exact_choice(const product_pair *pair) {
    MUST(pair_multiply(pair, handle));
    struct cudaDeviceProp card;
    MUST(cudaGetDeviceProperties(&card, 0));
    const bool fast_fp64 = supported("fp64-mma") &&
                           attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2 &&
                           (strstr(card.name, "H100") != NULL || strstr(card.name, "H200") != NULL);
    const char *math = rungs_last_math(handle);
    EXPECT(strcmp(math, "fp32") == 0 || (fast_fp64 && strcmp(math, "fp64-sum") == 0), math);
    return rungs_last_kernel(handle);
}

static void test_math(const product_pair *large, const product_pair *small) {
    EXPECT(rungs_last_kernel(handle) == NULL && rungs_last_plan(handle)[0] == '\0',
           "before any product");
    const char *exact = exact_choice(large), *for_small = exact_choice(small);
    const bool has_no_rung = supported("fused-split") && !supported("split-fp16");
    const char *fast = has_no_rung ? "fused-split" : fast_split() != NULL ? fast_split() : exact;
    MUST(rungs_set_math(handle, RUNGS_MATH_FAST));
    EXPECT(runs(large, fast), "fast math");
    EXPECT(runs(small, for_small), "fast math, on a product too small to pack");
    MUST(rungs_set_kernel(handle, "auto"));
    EXPECT(runs(large, exact), "auto, over fast math");
    MUST(rungs_set_kernel(handle, NULL));
    EXPECT(runs(large, fast), "back to the handle's math");

    MUST(rungs_set_kernel(handle, "tiled"));
    MUST(rungs_set_math(handle, RUNGS_MATH_DEFAULT));
    EXPECT(runs(small, "tiled"), "a named rung stays");
    MUST(rungs_set_kernel(handle, "auto-fast"));
    EXPECT(runs(large, fast), "auto-fast, over the default math");
    MUST(rungs_set_math(handle, RUNGS_MATH_DEFAULT));
    EXPECT(runs(large, exact), "the default math, set after auto-fast");

    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the mistake */
    EXPECT(rungs_set_math(handle, (rungs_math)2) == RUNGS_BAD_ARGUMENT, "an unknown math");
    EXPECT_TEXT(rungs_last_error(), "math is 2, but must be RUNGS_MATH_DEFAULT (0)");
    EXPECT(rungs_set_math(NULL, RUNGS_MATH_FAST) == RUNGS_BAD_ARGUMENT, "no handle");
    product_pair scaling = *small;
    scaling.problem.alpha = 0;
    EXPECT(pair_multiply(&scaling, handle) == RUNGS_SUCCESS && rungs_last_kernel(handle) == NULL,
           "nothing to multiply");
}

/* The plan is told in the caller's own rows and columns. */
static void test_plan_text(void) {
    MUST(rungs_set_kernel(handle, "short-k"));
    for (int row_major = 0; row_major < 2; row_major++) {
        const product_pair pair =
            pair_create(&(problem){{8, 8, 8}, row_major, .alpha = 1}, draw_integer);
        MUST(pair_multiply(&pair, handle));
        EXPECT_TEXT(rungs_last_plan(handle), row_major ? "32x128 tiles" : "128x32 tiles");
        pair_destroy(&pair);
    }
}

/* Even when it is named, sliced asks for no larger cluster than the device can place. */
static void test_clusters(void) {
    MUST(rungs_set_kernel(handle, "sliced"));
    for (int k = 256; k <= 16384; k *= 2) {
        const product_pair pair = pair_create(&(problem){{16, 8, k}, .alpha = 1}, draw_integer);
        EXPECT(runs(&pair, "sliced"), rungs_last_error());
        pair_destroy(&pair);
    }
}

/* The input has the guard reject one output, and the tiles of one row. */
static void test_same_bits(const product_pair *pair, const char *name) {
    const shape size = pair->problem.size;
    *element(&pair->host[MATRIX_A], 0, 0) = 0x1p-50f;
    *element(&pair->host[MATRIX_A], size.m - 1, 0) = 0x1p50f;
    for (int col = 0; col < size.n; col++) *element(&pair->host[MATRIX_B], 0, col) = 0;
    for (int q = 0; q < size.k; q++) *element(&pair->host[MATRIX_B], q, 0) = 0;

    MUST(rungs_set_kernel(handle, name));
    pair_upload(pair);
    MUST(pair_multiply(pair, handle));
    const host_matrix first = pair_result(pair, NULL);
    for (int again = 0; again < 3; again++) {
        pair_upload(pair);
        MUST(pair_multiply(pair, handle));
        EXPECT(pair_holds(pair, NULL, &first), name);
    }
    free(first.at);
}

int main(void) {
    if (rungs_check_support(NULL) == RUNGS_NO_GPU) {
        puts(rungs_last_error());
        return EXIT_NO_GPU;
    }
    MUST(rungs_create(&handle));
    const int dim = attribute(cudaDevAttrMultiProcessorCount) > 2 ? 2500 : 200;
    const product_pair large =
        pair_create(&(problem){{dim, dim, dim + 50}, .alpha = 1}, draw_fraction);
    const product_pair small = pair_create(&(problem){{8, 8, 8}, .alpha = 1}, draw_fraction);
    const example for_split = example_for_split();
    test_math(&for_split.pair, &small);
    example_destroy(&for_split);
    test_plan_text();
    const product_pair deep =
        pair_create(&(problem){{1, 3, 2000 * dim / 10}, .alpha = 1}, draw_fraction);
    test_same_bits(&deep, "matrix-vector");
    test_same_bits(&deep, "sliced-fp32");
    test_same_bits(&large, "stream-k-fp32");
    if (supported("split-mma")) test_same_bits(&large, "split-mma");
    if (supported("sliced")) test_clusters();
    if (supported("split-fp16")) {
        test_same_bits(&deep, "sliced");
        test_same_bits(&large, "stream-k");
        test_same_bits(&large, "fp64-mma");
        test_same_bits(&large, "split-fp16");
        test_same_bits(&large, "fused-split");
        if (!gpu_is_emulated()) test_same_bits(&deep, "fused-split"); /* slow to emulate */
    }
    pair_destroy(&deep);
    pair_destroy(&large);
    pair_destroy(&small);
    rungs_destroy(handle);
    return conclude();
}
