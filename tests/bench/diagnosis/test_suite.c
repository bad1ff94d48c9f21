/* The choice of problems and the search for the smallest, against kernels that are only rules. */
#include "diagnosis/test_suite.h"
#include "expect.h"

static const plugin_limits NO_LIMITS = {1, 1, 1, INT32_MAX};

typedef struct fake_kernel {
    flaw (*rule)(const struct fake_kernel *, shape size);
    constraints constraints;
    int calls_in_process, crashes, strays;
} fake_kernel;

static diagnosis try_probe(void *context, const probe *p) {
    fake_kernel *kernel = context;
    message why;
    kernel->strays += !meets_constraints(&kernel->constraints, &p->problem, &why);
    kernel->calls_in_process++;
    const diagnosis d = {kernel->rule(kernel, p->problem.size)};
    if (d.flaw == FLAW_CRASH || d.flaw == FLAW_TOO_SLOW) kernel->crashes++;
    return d;
}

static void restart_process(void *context) {
    ((fake_kernel *)context)->calls_in_process = 0;
}

static test_result run_suite_on(fake_kernel *kernel) {
    if (kernel->constraints.limits.max_dim == 0) kernel->constraints.limits = NO_LIMITS;
    return run_test_suite(
        &(test_runner){try_probe, restart_process, kernel, kernel->constraints, 256}, 1, 24);
}

#define RULE(name, result)                                                                         \
    static flaw name(const fake_kernel *kernel, shape size) {                                      \
        (void)kernel;                                                                              \
        (void)size;                                                                                \
        return result;                                                                             \
    }

RULE(right, FLAW_NONE)
RULE(drops_tail, size.k % 32 == 0 ? FLAW_NONE : size.k < 32 ? FLAW_ZEROS : FLAW_PART_OF_K)
RULE(needs_squares, size.m == size.n ? FLAW_NONE : FLAW_UNEXPLAINED)
RULE(crashes_when_large, size.m > 200 && size.k > 200 ? FLAW_CRASH : FLAW_NONE)
RULE(too_slow, FLAW_TOO_SLOW)
RULE(fails_once_warm, kernel->calls_in_process > 3 ? FLAW_UNEXPLAINED : FLAW_NONE)
RULE(only_single_rows, size.m == 1 ? FLAW_UNWRITTEN : FLAW_NONE)

static void test_searches(void) {
    test_result r = run_suite_on(&(fake_kernel){drops_tail});
    EXPECT(r.found.flaw == FLAW_PART_OF_K && r.repeats, "not the zeros of a shorter k");
    EXPECT_TEXT(problem_title(&r.problem).text, "4x4x33 row NN");
    EXPECT_TEXT(r.elsewhere.text, "#define SGEMM_MULTIPLE_OF 32");

    r = run_suite_on(&(fake_kernel){needs_squares});
    EXPECT_TEXT(problem_title(&r.problem).text, "4x5x4");
    EXPECT_TEXT(r.elsewhere.text, "SGEMM_SQUARE_ONLY");

    fake_kernel kernel = {crashes_when_large};
    EXPECT(run_suite_on(&kernel).found.flaw == FLAW_CRASH && kernel.crashes < 10,
           "few new processes");
    kernel = (fake_kernel){too_slow};
    EXPECT(run_suite_on(&kernel).found.flaw == FLAW_TOO_SLOW && kernel.crashes == 1,
           "one wait is enough");

    r = run_suite_on(&(fake_kernel){fails_once_warm});
    EXPECT(is_flawed(&r.found) && !r.repeats, "it needs earlier calls");
    EXPECT_TEXT(
        problem_title(&(problem){run_suite_on(&(fake_kernel){only_single_rows}).problem.size}).text,
        "1x4x4");
}

static void test_any_limits(void) {
    static const int multiples[] = {1, 1, 4, 96, 128, 4096, 0, -8, 5000};
    static const int most[] = {INT32_MAX, INT32_MAX, 1000, 32, 0};
    uint64_t state = 1;
    int accepted = 0;
    for (int i = 0; i < 2000; i++) {
        fake_kernel kernel = {right};
        plugin_limits *l = &kernel.constraints.limits;
        l->m_multiple = multiples[random_below(&state, COUNT_OF(multiples))];
        l->n_multiple = multiples[random_below(&state, 6)];
        l->k_multiple = multiples[random_below(&state, 5)];
        l->max_dim = most[random_below(&state, COUNT_OF(most))];
        l->square_only = random_below(&state, 2);
        l->no_alpha_beta = random_below(&state, 2);
        message why = {""};
        if (!check_limits(l, &why)) {
            EXPECT_TEXT(why.text, "declares");
            continue;
        }
        accepted++;
        const test_result r = run_suite_on(&kernel);
        EXPECT(kernel.strays == 0 && r.passed > 24, "every problem is within the limits");
    }
    EXPECT(accepted > 300 && accepted < 1700, "both kinds were drawn");
}

static void test_constraints(void) {
    const constraints rows_of_8 = {{8, 1, 1, 100}};
    message why;
    EXPECT(meets_constraints(&rows_of_8, &(problem){{3, 16, 5}, .alpha = 1}, &why),
           "columns are its rows");
    EXPECT(!meets_constraints(&rows_of_8, &(problem){{3, 16, 5}, true, .alpha = 1}, &why),
           "3 rows");
    EXPECT_TEXT(why.text, "its m must be a multiple of 8");
    EXPECT(!meets_constraints(&rows_of_8, &(problem){{8, 8, 101}, .alpha = 1}, &why), "too deep");
    EXPECT(!meets_constraints(&rows_of_8, &(problem){{8, 8, 8}, .alpha = 1, .offset = 1}, &why),
           "offset");
    EXPECT(meets_constraints(&(constraints){NO_LIMITS, true}, &(problem){{8, 8, 8}, .transa = true},
                             &why),
           "a descriptor takes anything");
}

int main(void) {
    test_searches();
    test_any_limits();
    test_constraints();
    return conclude();
}
