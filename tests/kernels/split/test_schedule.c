/* How split-fp16 divides a product among its clusters. Plans and SM counts are forced on it, since
 * small test problems would reach only a few of them. */
#include <math.h>
#include <stdlib.h>

#include "api/gpu_query.h"
#include "api/registry.h"
#include "forced_plan.h"

static rungs_gpu card;
static const rungs_kernel *kernel;

static int multiply(const product_pair *pair, int slices, int sms) {
    rungs_gpu fewer = card;
    fewer.multiprocessors = sms;
    return multiply_by_plan(pair, kernel, (rungs_plan){.slices = slices}, &fewer);
}

/* The host's answer must be exact in every slice, or else be what the repair gives. */
static void expect_exact(const product_pair *pair, int slices, int sms, int recomputed) {
    const host_matrix want = pair_answer(pair);
    const int count = multiply(pair, slices, sms);
    const message about = message_of("%d slices on %d SMs, %d recomputed, %.200s", slices, sms,
                                     count, problem_flags(&pair->problem).text);
    EXPECT(count == recomputed && pair_holds(pair, NULL, &want), about.text);
    free(want.at);
}

/* Edges in either block of a cluster and either half of a tile, a last slice that is short, more
 * slices than steps, and last waves that are cut in two and that are not. */
static void test_slices(void) {
    static const struct {
        shape size;
        int slices, sms;
    } cases[] = {{{1, 1, 33}, 2, 2},      {{128, 128, 128}, 2, 4},  {{256, 64, 400}, 2, 8},
                 {{130, 200, 97}, 4, 6},  {{261, 65, 290}, 3, 8},   {{7, 257, 70}, 9, 4},
                 {{100, 129, 500}, 5, 6}, {{9, 9, 4500}, 2, 2},     {{300, 300, 20}, 1, 8},
                 {{3, 1200, 40}, 1, 4},   {{20, 70, 1100}, 35, 132}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const problem p = {cases[i].size,          .row_major = true, .transa = i & 1,
                           .transb = i & 2,        .alpha = 2,        .pad = i % 3,
                           .beta = (float)(i % 3), .seed = i};
        const product_pair pair = pair_create(&p, draw_integer);
        expect_exact(&pair, cases[i].slices, cases[i].sms, 0);
        pair_destroy(&pair);
    }
}

/* The first row of each tile has a tiny entry. Spoiled columns hold nothing but what meets it, and
 * the guard keeps the sums of the others. */
static product_pair create_spoiled(shape size, bool (*is_spoiled)(int col)) {
    const problem p = {size, .row_major = true, .alpha = 2, .beta = 0x1p-60f};
    const product_pair pair = pair_create(&p, draw_integer);
    for (int q = 0; q < size.k; q++) {
        for (int row = 0; row < size.m; row += 128)
            *element(&pair.host[MATRIX_A], row, q) = q == 5 ? 0x1p-60f : 1;
        for (int col = 0; col < size.n; col++)
            *element(&pair.host[MATRIX_B], q, col) = !is_spoiled(col) || q == 5 ? 3.0f : 0.0f;
    }
    return pair;
}

static bool is_one_of_twelve(int col) {
    return col % 64 < 12;
}

static bool is_in_second_half_tile(int col) {
    return col / 64 == 1;
}

static void test_guard_with_slices(void) {
    const shape size = {140, 150, 100};
    const product_pair singles = create_spoiled(size, is_one_of_twelve);
    expect_exact(&singles, 4, 4, 6 * 12);
    pair_destroy(&singles);

    const product_pair half = create_spoiled(size, is_in_second_half_tile);
    expect_exact(&half, 2, 4, size.m * 64);
    /* Each slice's sum is now large, but their total is not. */
    for (int col = 64; col < 128; col++) {
        *element(&half.host[MATRIX_B], 0, col) = 3;
        *element(&half.host[MATRIX_B], size.k - 1, col) = -3;
    }
    EXPECT(multiply(&half, 2, 4) == size.m * 64, "slices that cancel");
    pair_destroy(&half);
}

static const char *spoiled_waves;
static int wave_cols;

static bool is_in_spoiled_wave(int col) {
    return spoiled_waves[col / wave_cols] == 'x';
}

/* C is one row of work items. In both strings, an x marks a wave. */
static void test_waves(int m, int k, int clusters, const char *spoiled, const char *recomputed) {
    spoiled_waves = spoiled;
    wave_cols = 128 * clusters;
    int outputs = 0;
    for (const char *wave = recomputed; *wave != '\0'; wave++)
        outputs += (*wave == 'x') * m * wave_cols;
    const shape size = {m, wave_cols * (int)strlen(spoiled), k};
    const product_pair pair = create_spoiled(size, is_in_spoiled_wave);
    expect_exact(&pair, 1, 2 * clusters, outputs);
    pair_destroy(&pair);
}

/* Good tiles are recomputed only if they are skipped, which shows where that happens. */
static void test_early_rejection(void) {
    test_waves(2, 1000, 2, "....", "...."); /* tiny entries alone reject nothing */
    test_waves(2, 1000, 2, "xx...", "xxxxx");
    test_waves(130, 1000, 1, "xx..", "xxxx");
    test_waves(2, 1000, 3, "x....", "x.x..");       /* a good second wave ends the skipping */
    test_waves(2, 1000, 1, ".xxxx...", ".xxxx.x."); /* three quarters is not enough */
    test_waves(2, 992, 1, "xx..", "xx..");
}

/* Nine tiles for four clusters leave a last wave of half tiles, and here C ends in the first. */
static void test_early_rejection_of_halves(void) {
    spoiled_waves = "xx.";
    wave_cols = 4 * 128;
    const shape size = {2, 2 * wave_cols + 50, 1000};
    const product_pair pair = create_spoiled(size, is_in_spoiled_wave);
    expect_exact(&pair, 1, 8, size.m * size.n);
    pair_destroy(&pair);
}

/* Which cluster takes which item, and when, changes with the number of SMs. */
static void test_same_bits(void) {
    const problem p = {{140, 200, 300}, .row_major = true, .alpha = 1};
    const product_pair pair = pair_create(&p, draw_fraction);
    multiply(&pair, 5, 2);
    const host_matrix first = pair_result(&pair, NULL);
    for (int sms = 4; sms <= 64; sms *= 2) {
        multiply(&pair, 5, sms);
        EXPECT(pair_holds(&pair, NULL, &first), "the same plan gives the same bits");
    }
    multiply(&pair, 1, 2);
    EXPECT(!pair_holds(&pair, NULL, &first), "this input shows the order of a sum");
    free(first.at);
    pair_destroy(&pair);
}

/* Every sum is too large for the guard, so it rejects six half tiles. The repair cuts the last two
 * in two on 4 SMs, all of them on 12, and none in between. */
static void test_last_wave_of_repair(shape size) {
    const problem p = {size, .row_major = true, .alpha = 0x1p-20f, .beta = 1};
    const product_pair pair = pair_create(&p, draw_fraction);
    for (int row = 0; row < size.m; row++)
        *element(&pair.host[MATRIX_A], row, 0) = 0x1p127f + (float)row * 0x1p119f;
    for (int col = 0; col < size.n; col++) *element(&pair.host[MATRIX_B], 0, col) = 2 + (float)col;
    const host_matrix want = pair_answer(&pair);
    for (int sms = 4; sms <= 12; sms += 2)
        EXPECT(multiply(&pair, 1, sms) == size.m * size.n && pair_holds(&pair, NULL, &want),
               message_of("%d x %d on %d SMs", size.m, size.n, sms).text);
    free(want.at);
    pair_destroy(&pair);
}

/* With so short a k, the epilogue's stores back up, and its reads of the queue are late. The
 * emulator has no such delay, so there a few tiles will do. */
static void test_many_short_tiles(void) {
    const bool is_real = card.multiprocessors > 2;
    const shape sizes[] = {{is_real ? RUNGS_MAX_SIDE : 1500, 1, 1},
                           {is_real ? 5000 : 600, is_real ? 5000 : 130, 2}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const problem p = {sizes[i], .row_major = true, .alpha = 1, .beta = 1};
        const product_pair pair = pair_create(&p, draw_integer);
        const int repeats = !is_real ? 1 : i == 0 ? 200 : 10;
        for (int again = 0; again < repeats; again++)
            expect_exact(&pair, 1, card.multiprocessors, 0);
        pair_destroy(&pair);
    }
}

int main(void) {
    if (rungs_query_gpu(&card) != RUNGS_SUCCESS ||
        rungs_check_support("split-fp16") != RUNGS_SUCCESS) {
        puts(rungs_last_error());
        return EXIT_NO_GPU;
    }
    MUST(rungs_find_kernel("split-fp16", &kernel));
    test_slices();
    test_guard_with_slices();
    test_early_rejection();
    test_early_rejection_of_halves();
    test_same_bits();
    test_last_wave_of_repair((shape){140, 150, 40});
    test_last_wave_of_repair((shape){100, 321, 33});
    test_many_short_tiles();
    return conclude();
}
