/* The split's promise, on inputs that FP16's range cannot hold. unguarded/ runs this with the guard
 * switched off, to show that it then fails. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/tolerance.h"
#include "example.h"
#include "expect.h"
#include "product_pair.h"
#include "verify/verify.h"

static gpu g;
static candidate_list split;

/* With a beta, a repair needs the old C, so it matters that nothing else has written there. */
static void test_every_distribution(void) {
    const distribution_list distributions = random_distributions();
    for (int i = 0; i < distributions.count; i++) {
        const problem p = {
            {140, 100, 70}, .row_major = i & 1, .transa = i & 2, .transb = i & 4,
            .alpha = 0.5f,  .beta = 0x1p-20f,   .pad = i % 3,    .input = distributions.at[i]};
        device_operands d;
        verdict v;
        message about;
        MUST(!device_operands_create(&d, &p, true, &about));
        verify(&g, &d, split.at, 1, &v);
        device_operands_destroy(&d);
        explain(&about, "%s on %s: %.300s", outcome_name(v.outcome), input_names[p.input],
                v.detail.text);
        EXPECT(v.outcome == OUTCOME_OK, about.text);
    }
}

/* Returns how many outputs were recomputed. */
static int multiply(const product_pair *pair) {
    uint64_t count = 0;
    pair_upload(pair);
    MUST(cudaMemsetAsync(g.recomputed, 0, sizeof count, g.stream));
    MUST(rungs_count_recomputed(g.rungs, g.recomputed));
    MUST(pair_multiply(pair, g.rungs));
    MUST(cudaMemcpyAsync(&count, g.recomputed, sizeof count, cudaMemcpyDeviceToHost, g.stream));
    MUST(cudaStreamSynchronize(g.stream));
    return (int)count;
}

/* The bound of docs/accuracy.md, for alpha 1 and beta 0, with nothing from the harness. */
static bool is_within_bound(const product_pair *pair) {
    const host_matrix got = pair_result(pair, g.stream);
    const int k = pair->problem.size.k;
    bool within = true;
    for (int i = 0; i < got.rows * got.cols; i++) {
        const int row = i / got.cols, col = i % got.cols;
        double magnitude = 0;
        for (int q = 0; q < k; q++)
            magnitude += fabs((double)*element(&pair->host[MATRIX_A], row, q) *
                              *element(&pair->host[MATRIX_B], q, col));
        const double want = host_product(&pair->problem, pair->host, row, col);
        within &= magnitude >= 0x1p127 || fabs(*element(&got, row, col) - want) <=
                                              (k + 12) * 0x1p-24 * magnitude + (k + 2) * 0x1p-149;
    }
    free(got.at);
    return within;
}

static int lowest_exponent, binades;

/* Many are zero, and many lie just beside a tie between two halves, where the split errs most. */
static float draw_awkward(uint64_t *state) {
    const int kind = random_below(state, 3);
    if (kind == 0) return 0;
    const int fraction =
        kind == 1 ? random_below(state, 1 << 23) : (1 << 12) - 16 + random_below(state, 32);
    const float size =
        ldexpf(1 + (float)fraction * 0x1p-23f, lowest_exponent + random_below(state, binades));
    return random_below(state, 2) ? size : -size;
}

/* A short k leaves the bound no slack. Within 28 binades, the guard recomputes nothing. Past that,
 * C is kept too small to be rejected whole, so that what the guard lets through is checked. */
static void test_random_ranges(void) {
    static const int ranges[][2] = {{0, 1},     {-14, 28},  {-80, 28},  {-20, 40},
                                    {-40, 100}, {-149, 60}, {-149, 277}};
    int kept = 0, recomputed = 0;
    for (int seed = 0; seed < 140; seed++) {
        lowest_exponent = ranges[seed % COUNT_OF(ranges)][0];
        binades = ranges[seed % COUNT_OF(ranges)][1];
        const shape size = {binades <= 28 ? 64 : 3, binades <= 28 ? 64 : 4, 1 + seed % 10};
        const product_pair pair =
            pair_create(&(problem){size, .alpha = 1, .seed = seed}, draw_awkward);
        const int count = multiply(&pair);
        EXPECT(is_within_bound(&pair), problem_flags(&pair.problem).text);
        EXPECT(binades > 28 || count == 0, problem_flags(&pair.problem).text);
        recomputed += count;
        kept += binades > 28 ? size.m * size.n - count : 0;
        pair_destroy(&pair);
    }
    EXPECT(kept > 100 && recomputed > 100, "the guard must have decided both ways");
}

/* The rows are {2^14, x}, with x of one binade. The columns are {y, 2^14}, where y of 0 leaves the
 * sum to x alone, and the others give it a size on either side of the guard's threshold. */
static void test_thresholds(float counts_as) {
    for (int exponent = -30; exponent < -10; exponent++) {
        const problem p = {{3, 4, 2}, .alpha = 1, .seed = -exponent};
        const product_pair pair = pair_create(&p, draw_integer);
        const float ys[] = {0, 0x1p-16f, 0x1p-13f, counts_as * 0x1p-9f};
        for (int row = 0; row < 3; row++) {
            *element(&pair.host[MATRIX_A], row, 0) = 0x1p14f;
            *element(&pair.host[MATRIX_A], row, 1) =
                ldexpf(1, exponent) + (float)(row + 1) * 0x0.ffp-36f;
        }
        for (int col = 0; col < 4; col++) {
            *element(&pair.host[MATRIX_B], 0, col) = ys[col];
            *element(&pair.host[MATRIX_B], 1, col) = 0x1p14f;
        }
        const int count = multiply(&pair);
        EXPECT(is_within_bound(&pair), problem_flags(&p).text);
        EXPECT(count == (exponent < -13 ? 9 : 3), problem_flags(&p).text);
        pair_destroy(&pair);
    }
}

/* One output, whose row and column each have 2^14 where the other has 0, so neither is scaled. */
static product_pair create_unscaled(int k) {
    const product_pair pair = pair_create(&(problem){{1, 1, k}, .alpha = 1}, draw_integer);
    for (int q = 0; q < k; q++) {
        *element(&pair.host[MATRIX_A], 0, q) = q == 0 ? 0x1p14f : 0;
        *element(&pair.host[MATRIX_B], q, 0) = q == 1 ? 0x1p14f : 0;
    }
    return pair;
}

/* The sum is just under the threshold, and then just over it. Each tiny entry is lost whole, and is
 * as large as such an entry can be. They take turns to be in A and in B. */
static void test_allowance(int k, int tiny_entries, float per_tiny) {
    const product_pair pair = create_unscaled(k);
    for (int i = 0; i < tiny_entries; i++) {
        *element(&pair.host[MATRIX_A], 0, k - 1 - i) = i % 2 ? 0x1.ffcp14f : 0x1p-36f;
        *element(&pair.host[MATRIX_B], k - 1 - i, 0) = i % 2 ? 0x1p-36f : 0x1.ffcp14f;
    }
    *element(&pair.host[MATRIX_A], 0, 2) = per_tiny * (float)tiny_entries;
    for (int over = 0; over < 2; over++) {
        *element(&pair.host[MATRIX_B], 2, 0) = over ? 1.001f : 0.999f;
        EXPECT(multiply(&pair) == !over, problem_flags(&pair.problem).text);
        EXPECT(is_within_bound(&pair), problem_flags(&pair.problem).text);
    }
    pair_destroy(&pair);
}

/* After one large product, each of the others is just under what the tensor cores might cut off. */
static void test_truncation(int k) {
    const product_pair pair = create_unscaled(k);
    for (int exponent = -26; exponent <= -23; exponent++) {
        for (int q = 2; q < k; q++) {
            *element(&pair.host[MATRIX_A], 0, q) = q == 2 ? 0x1p10f : 0x1.ffcp-3f;
            *element(&pair.host[MATRIX_B], q, 0) = q == 2 ? 0x1p10f : ldexpf(1, exponent + 22);
        }
        EXPECT(multiply(&pair) == 0 && is_within_bound(&pair), problem_flags(&pair.problem).text);
    }
    pair_destroy(&pair);
}

/* The first product is just under FLT_MAX, and the split's own error would take it over. The second
 * overflows FP32 unless alpha comes first. */
static void test_near_overflow(int dim, float a, float b, float alpha) {
    const product_pair pair = pair_create(&(problem){{dim, dim, 1}, .alpha = alpha}, draw_integer);
    for (int i = 0; i < dim; i++) {
        *element(&pair.host[MATRIX_A], i, 0) = a;
        *element(&pair.host[MATRIX_B], 0, i) = b;
    }
    const host_matrix want = pair_answer(&pair);
    multiply(&pair);
    EXPECT(isfinite(want.at[0]) && pair_holds(&pair, g.stream, &want), "a sum near overflow");
    free(want.at);
    pair_destroy(&pair);
}

/* One row has a tiny entry, and some columns hold nothing but what meets it. */
static void test_singles_and_whole_tiles(int spoiled, int recomputed) {
    const problem p = {{100, 50, 40}, .row_major = true, .alpha = 2, .beta = 0x1p-60f};
    const product_pair pair = pair_create(&p, draw_integer);
    for (int q = 0; q < p.size.k; q++) {
        *element(&pair.host[MATRIX_A], 77, q) = q == 5 ? 0x1p-60f : 1;
        for (int col = 0; col < p.size.n; col++)
            *element(&pair.host[MATRIX_B], q, col) = col >= spoiled || q == 5 ? 3.0f : 0.0f;
    }
    const host_matrix want = pair_answer(&pair);
    EXPECT(multiply(&pair) == recomputed, "the count of recomputed outputs");
    EXPECT(pair_holds(&pair, g.stream, &want), "outputs that only a tiny entry makes");
    free(want.at);
    pair_destroy(&pair);
}

/* Two halves hold 23 of a float's 24 bits. */
static void test_identity(void) {
    lowest_exponent = 0;
    binades = 4;
    const product_pair pair = pair_create(&(problem){{64, 64, 64}, .alpha = 1}, draw_awkward);
    for (int i = 0; i < 64 * 64; i++) pair.host[MATRIX_B].at[i] = (float)(i % 65 == 0);
    multiply(&pair);
    const host_matrix got = pair_result(&pair, g.stream);
    int changed = 0, further = 0;
    for (size_t i = 0; i < got.floats; i++) {
        const float a = pair.host[MATRIX_A].at[i];
        changed += got.at[i] != a;
        further += got.at[i] != nextafterf(a, got.at[i]);
    }
    EXPECT(changed > 0 && further == 0, "A x I differs from A in the last bit at most");
    free(got.at);
    pair_destroy(&pair);
}

/* A block packs fewer of these rows at once, or reads them twice. Each has its own scale, which one
 * entry sets, and which would overflow or lose any other row. */
static void test_long_rows(int k, bool transb) {
    const problem p = {{11, 3, k}, .row_major = true, .transb = transb, .alpha = 1, .seed = k};
    const product_pair pair = pair_create(&p, draw_integer);
    for (int row = 0; row < p.size.m; row++) {
        *element(&pair.host[MATRIX_A], row, (int)((k - INT64_C(1)) * row / (p.size.m - 1))) = 64;
        for (int q = 0; q < k; q++)
            *element(&pair.host[MATRIX_A], row, q) *= ldexpf(1, 18 * (row - 5));
    }
    const host_matrix want = pair_answer(&pair);
    EXPECT(multiply(&pair) == 0 && pair_holds(&pair, g.stream, &want), problem_flags(&p).text);
    free(want.at);
    pair_destroy(&pair);
}

static void test_kernel(const char *name) {
    message why;
    MUST(!choose_candidates(name, &split, &why));
    test_every_distribution();

    MUST(rungs_set_kernel(g.rungs, name));
    test_random_ranges();
    test_singles_and_whole_tiles(0, 0);
    test_singles_and_whole_tiles(12, 12);
    /* fused-split has other tiles, and counts a tiny entry 16 times. It has test_fused.c too. */
    const bool is_fused = strcmp(name, "fused-split") == 0;
    test_thresholds(is_fused ? 16 : 1);
    if (!is_fused) {
        test_singles_and_whole_tiles(13, 100 * 50);
        test_allowance(4, 1, 16);
        test_allowance(16, 13, 16);
        test_allowance(25, 2, 12.8f);
        test_allowance(256, 200, 4);
        test_allowance(6400, 3, 0.8f);
        const int longest = gpu_is_emulated() ? 10000 : 200000;
        for (int k = 4100, i = 0; k < longest; k = 2 * k + 1, i++) test_long_rows(k, i % 2);
    }
    for (int k = 16; k <= 128; k *= 2) test_truncation(k);
    for (int dim = 1; dim < 100; dim += 69) { /* one output, and whole tiles */
        test_near_overflow(dim, 0x1.6690e6p64f, 0x1.6d8b82p63f, 1);
        test_near_overflow(dim, 1e20f, 1e20f, 0x1p-30f);
    }
    test_identity();
}

int main(void) {
    const int code = gpu_open(&g, 0);
    if (code != EXIT_OK) return code;
    int tried = 0;
    for (int i = 0; rungs_kernel_kind(i) != RUNGS_KIND_AUTOMATIC; i++) {
        const char *name = rungs_kernel_name(i);
        if (!has_guard(rungs_kernel_math(i))) continue;
        const bool runs = rungs_check_support(name) == RUNGS_SUCCESS;
        puts(runs ? name : rungs_last_error());
        if (runs) test_kernel(name);
        tried += runs;
    }
    gpu_close(&g);
    return tried > 0 ? conclude() : EXIT_NO_GPU;
}
