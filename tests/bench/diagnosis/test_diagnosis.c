/* The diagnosis, on kernels that are plain host loops. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "diagnosis/experiments.h"
#include "expect.h"

static const char *mistake;
static int calls;

static bool is(const char *name) {
    return strcmp(mistake, name) == 0;
}

static float to_bits(float x, int bits) {
    int exponent = 0;
    const float fraction = frexpf(x, &exponent);
    return ldexpf(rintf(ldexpf(fraction, bits)), exponent - bits);
}

static float sum_for(const host_operands *h, int row, int col) {
    const shape size = h->problem.size;
    const matrix *a = &h->at[MATRIX_A], *b = &h->at[MATRIX_B];
    const int first = is("keeps only the last tile") ? (size.k - 1) / 8 * 8 : 0;
    const int end = is("drops the tail") ? size.k / 8 * 8 : size.k;
    float sum = 0;
    for (int q = first; q < end; q++) {
        float x = is("A by columns") ? a->data[q * size.m + row] : *entry(a, row, q);
        float y = is("B by columns") ? b->data[col * size.k + q] : *entry(b, q, col);
        if (is("8 bits")) x = to_bits(x, 8), y = to_bits(y, 8);
        if (is("16 bits")) x = to_bits(x, 16), y = to_bits(y, 16);
        if (is("whole inputs")) x = truncf(x);
        if (!is("skips a middle term") || q != size.k / 2) sum += x * y;
        if (is("sums in 11 bits")) sum = to_bits(sum, 11);
    }
    if (is("reads past B")) sum += 0 * b->data[size.k * size.n + 6];
    if (is("reads before A")) sum += 0 * a->data[-2];
    if (is("reads A's padding")) sum += 0 * a->data[size.k];
    return sum;
}

static bool is_left_out(int row, int col) {
    return (is("one column") && col > 0) || (is("one block") && (row > 7 || col > 7)) ||
           (is("diagonal") && row != col) || (is("misses an edge") && row >= 16) ||
           (is("every other") && col % 2 == 1) || (is("works once") && calls > 1);
}

static void store(const host_operands *h, int row, int col, float sum) {
    const problem *p = &h->problem;
    const matrix *x = &h->at[MATRIX_C];
    float *c = is("C by columns") ? &x->data[col * p->size.m + row] : entry(x, row, col);
    const float alpha = is("no alpha") ? 1 : p->alpha, beta = is("accumulates") ? 1 : p->beta;
    *c = beta == 0 && !is("reads C") ? alpha * sum : alpha * sum + beta * *c;
    if (is("one wrong") && row == 3 && col == 5) *c += 1;
    if (is("zero corner") && row >= 16 && col >= 8) *c = 0;
    if (is("NaN row") && row == 2) *c = NAN;
    if (is("rare race") && calls == 9 && row == 1) *c += 1;
    if (is("constant race") && row == 1) *c += (float)calls;
}

static bool call(void *context, const host_operands *h, diagnosis *d) {
    (void)context;
    calls++;
    if (is("faults later") && calls == 3) return !diagnose(d, FLAW_FAULT, 0, "a fault");
    for (int row = 0; row < h->problem.size.m; row++)
        for (int col = 0; col < h->problem.size.n; col++)
            if (!is_left_out(row, col)) store(h, row, col, sum_for(h, row, col));
    const matrix *c = &h->at[MATRIX_C];
    if (is("writes before C")) c->data[-3] = 0;
    if (is("writes far past C")) c->allocation[c->floats - 1] = 0;
    if (is("writes C's padding")) c->data[c->stored.inner_size] = 0;
    if (is("writes past A")) h->at[MATRIX_A].allocation[end_of_elements(&h->at[MATRIX_A])] = 0;
    if (is("changes B")) h->at[MATRIX_B].data[1] = 99;
    return true;
}

static void reference(void *context, const host_operands *h, double *values, double *magnitudes) {
    (void)context;
    const problem *p = &h->problem;
    for (int i = 0; i < p->size.m * p->size.n; i++) {
        const int row = i / p->size.n, col = i % p->size.n;
        values[i] = (double)p->beta * *entry(&h->at[MATRIX_C], row, col);
        magnitudes[i] = fabs(values[i]);
        for (int q = 0; q < p->size.k; q++) {
            const double term = (double)p->alpha * *entry(&h->at[MATRIX_A], row, q) *
                                *entry(&h->at[MATRIX_B], q, col);
            values[i] += term;
            magnitudes[i] += fabs(term);
        }
    }
}

static diagnosis try_mistake(const char *name, problem p, const char *math) {
    mistake = name;
    calls = 0;
    p.row_major = true;
    return diagnose_kernel(&(kernel_under_test){call, reference, NULL, math}, &p, 10);
}

static const problem plain = {{20, 12, 19}, .alpha = 1}, square = {{9, 9, 9}, .alpha = 1},
                     scaled = {{20, 12, 19}, .alpha = 0.3f, .beta = 3},
                     padded = {{20, 12, 19}, .alpha = 1, .pad = 2},
                     deep = {{8, 8, 8000}, .alpha = 1};

static const struct {
    const char *mistake;
    const problem *problem;
    flaw flaw;
    const char *finding;
} wrong[] = {
    {"one column", &plain, FLAW_UNWRITTEN, "only column 0 of C was written: is the launch 1D?"},
    {"one block", &scaled, FLAW_UNWRITTEN, "it wrote only columns 0 to 7 of rows 0 to 7 of C"},
    {"diagonal", &square, FLAW_UNWRITTEN, "only the diagonal"},
    {"misses an edge", &plain, FLAW_UNWRITTEN, "it never wrote rows 16 to 19 of C"},
    {"every other", &plain, FLAW_UNWRITTEN, "120 outputs, which lie in columns 1 to 11"},
    {"works once", &plain, FLAW_REPLAYS, "a later call wrote nothing"},
    {"writes before C", &plain, FLAW_WRITES_OUTSIDE, "up to 3 floats before the start"},
    {"writes far past C", &plain, FLAW_WRITES_OUTSIDE, "at least 4096 floats past the end"},
    {"writes C's padding", &padded, FLAW_WRITES_OUTSIDE, "padding of C"},
    {"writes past A", &padded, FLAW_WRITES_OUTSIDE, "overran A: it wrote up to 1 float past"},
    {"changes B", &plain, FLAW_WRITES_INPUT, "1 of the 228 elements of its input B"},
    {"reads past B", &plain, FLAW_READS_OUTSIDE, "reads up to 7 floats past the end of B"},
    {"reads before A", &plain, FLAW_READS_OUTSIDE, "reads up to 2 floats before the start of A"},
    {"reads A's padding", &padded, FLAW_READS_OUTSIDE, "reads the padding of A"},
    {"reads C", &plain, FLAW_READS_OLD_C, "reads C when beta is 0"},
    {"NaN row", &plain, FLAW_NAN, "NaN to part of C"},
    {"zero corner", &plain, FLAW_ZEROS, "the wrong part of C is all zeros"},
    {"no alpha", &scaled, FLAW_SCALARS, "it ignores alpha:"},
    {"accumulates", &plain, FLAW_SCALARS, "it adds to the old C"},
    {"A by columns", &square, FLAW_TRANSPOSED, "takes A for column-major: C equals A^T B"},
    {"B by columns", &scaled, FLAW_TRANSPOSED, "takes B for column-major"},
    {"C by columns", &square, FLAW_TRANSPOSED, "C equals the transpose of A B"},
    {"C by columns", &scaled, FLAW_TRANSPOSED, "takes C for column-major"},
    {"drops the tail", &scaled, FLAW_PART_OF_K, "only the first 16 of the 19 terms"},
    {"keeps only the last tile", &plain, FLAW_PART_OF_K, "only the last 3 of the 19 terms"},
    {"8 bits", &plain, FLAW_PRECISION, "about 8 bits"},
    {"16 bits", &scaled, FLAW_PRECISION, "bits of precision"},
    {"16 bits", &plain, FLAW_PRECISION, "about 16 bits"},
    {"sums in 11 bits", &deep, FLAW_PRECISION, "accumulates or stores in half precision"},
    {"rare race", &plain, FLAW_NONDETERMINISTIC, "change between runs"},
    {"constant race", &plain, FLAW_NONDETERMINISTIC, "change between runs"},
    {"faults later", &plain, FLAW_FAULT, "a fault"},
    /* No pattern fits these, and none may be claimed. */
    {"one wrong", &plain, FLAW_UNEXPLAINED, "no pattern"},
    {"skips a middle term", &plain, FLAW_UNEXPLAINED, "no pattern"},
    {"skips a middle term", &deep, FLAW_UNEXPLAINED, "no pattern"},
    {"whole inputs", &plain, FLAW_UNEXPLAINED, "right on small whole numbers"},
};

static void test_facts_and_map(void) {
    diagnosis d = try_mistake("one wrong", plain, "fp32");
    EXPECT_TEXT(d.facts.text, "1 of 240 outputs are wrong. The first, C(3, 5), is");
    EXPECT(d.advice.text[0] == '\0', "no guess");
    EXPECT(d.map.line_count == 10 && d.map.block_rows == 2 && d.map.block_cols == 1, "its scale");
    for (int i = 0; i < d.map.line_count; i++)
        EXPECT(strcmp(d.map.lines[i], i == 1 ? ".....x......" : "............") == 0,
               d.map.lines[i]);
    d = try_mistake("one block", (problem){{9, 70, 3}, .alpha = 1}, "fp32");
    EXPECT(strcmp(d.map.lines[7], "..----------------") == 0, d.map.lines[7]);
}

static void test_refusals(void) {
    const struct {
        launch_record launch;
        const char *finding;
    } refused[] = {
        {{NULL, {0, 2, 1}, {8, 8, 1}}, "its grid has a dimension of 0"},
        {{NULL, {1, 1, 1}, {65536, 65536, 1}}, "a block has 4294967296 threads"},
        {{NULL, {1, 1, 1}, {1, 1, 65}}, "65 threads along z"},
        {{NULL, {1, 65536, 1}, {8, 8, 1}}, "over 65535 blocks"},
        {{NULL, {1, 1, 1}, {32, 32, 1}, .registers = 168, .most_threads = 384}, "can have 384"},
        {{NULL, {1, 1, 1}, {32, 32, 1}, .most_threads = 1024}, "a launch: CUDA's words"},
    };
    for (int i = 0; i < COUNT_OF(refused); i++) {
        diagnosis d = {.launches = {{{NULL}, refused[i].launch}, 2}};
        d.launches.at[1].error = cudaErrorInvalidValue;
        diagnose_refusal(&d, "CUDA's words");
        EXPECT_TEXT(d.finding.text, refused[i].finding);
    }
}

int main(void) {
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        for (problem p = *wrong[i].problem; p.seed < 3; p.seed++) {
            const diagnosis d = try_mistake(wrong[i].mistake, p, "fp32");
            EXPECT(d.flaw == wrong[i].flaw, wrong[i].mistake);
            EXPECT_TEXT(d.finding.text, wrong[i].finding);
        }
    }
    EXPECT(try_mistake("8 bits", plain, "bf16").flaw == FLAW_NONE, "as declared");
    EXPECT(try_mistake("8 bits", (problem){{9, 9, 1}, .alpha = 1}, "fp16").flaw == FLAW_PRECISION,
           "less than declared");
    EXPECT(try_mistake("drops the tail", plain, "bf16").flaw == FLAW_PART_OF_K, "no excuse");
    EXPECT(try_mistake("sums in 11 bits", deep, "bf16").flaw == FLAW_PRECISION, "no class for it");
    EXPECT(try_mistake("no alpha", scaled, "fp32").alpha == 2, "the alpha that the facts are for");
    EXPECT(try_mistake("", (problem){{9, 9, 9}, .alpha = FLT_MAX}, "fp32").flaw == FLAW_NONE,
           "a result that overflows");

    uint64_t state = 1;
    for (int i = 0; i < 150; i++) {
        const problem p = random_problem(&state, 20);
        EXPECT(try_mistake("", p, "fp32").flaw == FLAW_NONE, problem_flags(&p).text);
    }
    test_facts_and_map();
    test_refusals();
    return conclude();
}
