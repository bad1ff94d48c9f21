/* The verifier rejects each kind of wrong result, says why, and accuses nobody else. */
#include <math.h>
#include <stdlib.h>

#include "expect.h"
#include "flawed.h"
#include "gpu/blas.h"
#include "verify/verify.h"

static gpu g;

static const problem plain = {.size = {35, 35, 35}, .alpha = 1, .pad = 2};
static const problem scaled = {.size = {35, 20, 19}, .row_major = true, .alpha = 0.3f, .beta = 3};
/* So deep that TF32's error passes the bound on every element. */
static const problem deep = {.size = {16, 16, 4096}, .alpha = 1};
static const problem drowned = {.size = {16, 16, 4096}, .alpha = 0.001f, .beta = 1};
static const problem overflowing = {.size = {16, 16, 4096}, .alpha = 3e38f};
static const problem subnormal = {.size = {16, 16, 4096}, .alpha = 1, .input = INPUT_SUBNORMAL};
static const problem huge = {.size = {20, 20, 20}, .alpha = 1, .input = INPUT_HUGE};
static const problem non_finite = {.size = {20, 20, 20}, .alpha = 1, .input = INPUT_NON_FINITE};
static const problem batched = {
    .size = {9, 7, 20}, .alpha = 1, .pad = 3, .routine = ROUTINE_BATCHED, .batch = 5};
static const problem spaced = {
    .size = {30, 1, 21}, .alpha = 1, .routine = ROUTINE_SGEMV, .incx = 2, .incy = 3};
static const problem backwards = {
    .size = {30, 1, 21}, .alpha = 1, .routine = ROUTINE_SGEMV, .incx = -1, .incy = -2};

static const struct {
    const char *flaw;
    const problem *problem;
    const char *detail;
    const char *claim; /* its math class, if not fp32 */
} wrong[] = {
    {"does nothing", &plain, "1225 of 1225 elements are wrong"},
    {"does nothing", &scaled, "elements are wrong"},
    {"only the first row", &plain, "1190 of 1225 elements are wrong; the first, C(1, 0)"},
    {"writes NaN", &plain, "1225 of 1225"},
    {"writes zeros", &plain, "is 0 and should be"},
    {"drops the tail of k", &plain, "exact integers"},
    {"multiplies B by A", &plain, "exact integers"},
    {"ignores alpha", &scaled, "exact integers"},
    {"ignores beta", &scaled, "700 of 700"},
    {"reads C when beta is 0", &plain, "nan"},
    {"one bit off", &scaled, "exact integers: 1 of 700 elements are wrong; the first, C(34, 19)"},
    {"one fraction off", &plain, "random input: 1 of 1225"},
    {"rounds to TF32", &plain, "random input"},
    {"rounds to TF32", &deep, "as if computed in lower precision"},
    {"rounds to TF32", &drowned, "as if computed in lower precision"},
    {"rounds to TF32", &overflowing, "as if computed in lower precision"},
    {"rounds alpha", &scaled, "chosen input"},
    {"replays its first result", &plain, "random input"},
    {"writes before C", &plain, "wrote 1 floats outside C"},
    {"writes past C", &scaled, "wrote 1 floats outside C"},
    {"writes in C's padding", &plain, "wrote 1 floats outside C"},
    {"writes to A", &plain, "wrote to A"},
    {"writes before B", &plain, "wrote to B or the guard band"},
    {"flushes subnormals", &subnormal, "chosen input"},
    {"overflows", &huge, "is inf and should be"},
    {"reads NaN as 0", &non_finite, "nan"},
    {"turns Inf into NaN", &non_finite, "is nan and should be"},
    {"turns NaN into Inf", &non_finite, "is inf and should be"},
    {"loses the sign of Inf", &non_finite, "is inf and should be -inf"},
    {"saturates", &non_finite, "3.40282347e+38 and should be"},
    {"sums in FP32", &plain, "random input", "fp64-sum"},
    {"sums in FP32", &deep, "random input", "fp64-sum"},
    {"rounds before scaling", &scaled, "random input", "fp64-sum"},
    {"rounds to TF32", &deep, "as if computed in lower precision", "split-fp16"},
    {"skips the last product", &batched, "63 of 315 elements are wrong; the first, C[4](0, 0)"},
    {"reuses the first B", &batched, "the first, C[1]("},
    {"takes the batch for dense", &batched, "252 of 315 elements are wrong"},
    {"writes between two Cs", &batched, "wrote 1 floats outside C"},
    {"writes to the last A", &batched, "wrote to A"},
    {"rounds to TF32", &batched, "random input"},
    {"ignores incx", &spaced, "30 of 30 elements are wrong; the first, y(0)"},
    {"ignores incy", &spaced, "floats outside y"},
    {"ignores the sign of incx", &backwards, "exact integers"},
    {"ignores the sign of incy", &backwards, "the first, y(29)"},
    {"writes between elements of x", &spaced, "wrote to x"},
    {"writes between elements of y", &backwards, "wrote 1 floats outside y"},
    {"rounds to TF32", &backwards, "random input"},
};

static device_operands must_create(const problem *p) {
    device_operands d;
    message why;
    MUST(!device_operands_create(&d, p, true, &why));
    return d;
}

/* Between two right ones, so that it could profit from the first or spoil the second. */
static verdict verify_as(const char *flaw, const char *math, const problem *p) {
    candidate three[] = {flawed("right"), flawed(flaw), baseline};
    three[0].math = "fp64-sum";
    if (math != NULL) three[1].math = math;
    verdict verdicts[3];
    device_operands d = must_create(p);
    verify(&g, &d, three, 3, verdicts);
    device_operands_destroy(&d);
    EXPECT(verdicts[0].outcome == OUTCOME_OK, verdicts[0].detail.text);
    EXPECT(verdicts[2].right_on_shape, verdicts[2].detail.text);
    return verdicts[1];
}

static verdict verify_flaw(const char *flaw, const problem *p) {
    return verify_as(flaw, NULL, p);
}

static void expect_reference(const device_operands *d, int product) {
    const problem *p = &d->problem;
    host_matrix x[MATRIX_ROLES];
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        x[role] = download_from_batch(&g, d, role, product);
    const size_t count = (size_t)p->size.m * p->size.n;
    double *reference = allocate_array(count, sizeof *reference);
    MUST(cudaMemcpyAsync(reference, d->wide[MATRIX_C] + product * count, count * sizeof *reference,
                         cudaMemcpyDefault, g.stream));
    MUST(cudaStreamSynchronize(g.stream));

    problem absolute = *p;
    absolute.alpha = fabsf(p->alpha);
    absolute.beta = fabsf(p->beta);
    host_matrix sizes[MATRIX_ROLES];
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        sizes[role] = download_from_batch(&g, d, role, product);
        for (size_t i = 0; i < sizes[role].floats; i++) sizes[role].at[i] = fabsf(x[role].at[i]);
    }

    bool agrees = true;
    for (int row = 0; row < p->size.m; row++) {
        for (int col = 0; col < p->size.n; col++) {
            const double want = host_product(p, x, row, col);
            const double got =
                reference[p->row_major ? row * p->size.n + col : col * p->size.m + row];
            const double size = host_product(&absolute, sizes, row, col);
            agrees &= isfinite(want) ? fabs(got - want) <= 1e-13 * size
                                     : got == want || (isnan(got) && isnan(want));
        }
    }
    EXPECT(agrees, problem_flags(p).text);
    free(reference);
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        free(x[role].at);
        free(sizes[role].at);
    }
}

static void test_reference_against_host_loop(const problem *p) {
    device_operands d = must_create(p);
    fill_from_distribution(&g, &d, p->input);
    compute_reference(&g, &d, false);
    for (int product = 0; product < problem_batch(p); product++) expect_reference(&d, product);
    device_operands_destroy(&d);
}

/* The error of a result that is only rounded once is under u, and not 0. */
static void test_reported_error(uint32_t seed) {
    problem p = plain;
    p.seed = seed;
    const double error = verify_flaw("right", &p).found.rms_error;
    EXPECT(error > 0x1p-27 && error < 0x1p-24, "the RMS error");
    /* A GPU adds the squares in any order, so the last bits of a double may differ. */
    EXPECT(fabs(verify_flaw("right", &p).found.rms_error / error - 1) < 1e-12, "the same seed");
    p.seed++;
    EXPECT(fabs(verify_flaw("right", &p).found.rms_error / error - 1) > 1e-6, "another seed");
}

static void test_findings(void) {
    const findings right = verify_flaw("right", &non_finite).found;
    EXPECT(right.rms_error > 0x1p-27 && right.rms_error < 0x1p-24, "over the finite outputs");
    EXPECT(right.worst_error > 0.1 && right.worst_error <= 1, "one rounding");
    EXPECT(isnan(right.recomputed), "only the split recomputes");
    EXPECT(fabs(verify_flaw("flushes subnormals", &subnormal).found.rms_error - 1) < 1e-9,
           "the error of a wrong result");
    const findings overflowed = verify_flaw("overflows", &huge).found;
    EXPECT(isinf(overflowed.rms_error) && isinf(overflowed.worst_error), "a stray Inf");
    EXPECT(isnan(verify_flaw("rounds to TF32", &huge).found.rms_error),
           "it never met its own input");
    EXPECT(verify_flaw("sums in FP32", &deep).outcome == OUTCOME_OK, "FP32 that claims no more");
}

static call_status run_and_recompute(const candidate *self, const gpu *on,
                                     const device_operands *d) {
    static const uint64_t outputs = 7;
    MUST(cudaMemcpyAsync(on->recomputed, &outputs, sizeof outputs, cudaMemcpyDefault, on->stream));
    return baseline.run(self, on, d);
}

static void test_share_recomputed(void) {
    const candidate two[] = {{"guarded", "", "split-fp16", run_and_recompute},
                             {"calm", "", "split-fp16", baseline.run}};
    verdict verdicts[2];
    device_operands d = must_create(&scaled);
    verify(&g, &d, two, 2, verdicts);
    device_operands_destroy(&d);
    EXPECT(fabs(verdicts[0].found.recomputed - 0.01) < 1e-15, "7 of 700");
    EXPECT(verdicts[1].found.recomputed == 0, "each call's count starts from 0");

    d = must_create(&batched);
    verify(&g, &d, two, 1, verdicts);
    device_operands_destroy(&d);
    EXPECT(fabs(verdicts[0].found.recomputed - 7.0 / 315) < 1e-15, "of the whole batch");
}

/* The baseline, on operands that are not quite the problem's. */
static call_status run_with_other_epilogue(const candidate *self, const gpu *on,
                                           const device_operands *d) {
    device_operands other = *d;
    other.algorithms = &(lt_algorithms){0};
    const epilogue_kind kind = d->problem.epilogue;
    matrix *bias = &other.epilogue_inputs[INPUT_BIAS];
    if (strcmp(self->name, "no bias") == 0)
        other.problem.epilogue = kind - EPILOGUE_BIAS + EPILOGUE_DEFAULT;
    if (strcmp(self->name, "no activation") == 0) other.problem.epilogue = EPILOGUE_BIAS;
    if (strcmp(self->name, "ReLU for GELU") == 0) other.problem.epilogue = EPILOGUE_RELU_BIAS;
    if (strcmp(self->name, "one bias") == 0) bias->stored.stride = 0;
    if (strcmp(self->name, "in place") == 0)
        other.matrices[MATRIX_C] = d->epilogue_inputs[INPUT_OLD_C];
    return baseline.run(self, on, &other);
}

static void test_epilogues(void) {
    static const char *const flaws[][2] = {{"no bias", "exact integers"},
                                           {"no activation", "exact integers"},
                                           {"ReLU for GELU", "random input"},
                                           {"one bias", "the first, D[1]("},
                                           {"in place", "wrote to C"}};
    problem p = batched;
    p.beta = 0.3f;
    p.epilogue = EPILOGUE_GELU_BIAS;
    for (int i = 0; i < COUNT_OF(flaws); i++) {
        const candidate two[] = {{flaws[i][0], "", "fp32", run_with_other_epilogue}, baseline};
        verdict verdicts[2];
        p.row_major = i % 2;
        device_operands d = must_create(&p);
        verify(&g, &d, two, 2, verdicts);
        device_operands_destroy(&d);
        EXPECT(verdicts[0].outcome == OUTCOME_WRONG, flaws[i][0]);
        EXPECT_TEXT(verdicts[0].detail.text, flaws[i][1]);
        EXPECT(verdicts[1].outcome == OUTCOME_OK, verdicts[1].detail.text);
    }
}

/* Its 2^64 floats would be 0 in 64 bits. */
static void test_batch_too_large_to_count(void) {
    const problem p = {
        .size = {1 << 17, 1 << 17, 1 << 17}, .routine = ROUTINE_BATCHED, .batch = 1 << 30};
    device_operands d;
    message why = {""};
    EXPECT(!device_operands_create(&d, &p, false, &why), "no room");
    EXPECT_TEXT(why.text, "needs 206158430208.00 GiB");
}

static problem random_of_routine(uint64_t *state, blas_routine routine) {
    if (routine == ROUTINE_BATCHED) return random_batched(state, 20, 5);
    return routine == ROUTINE_SGEMV ? random_sgemv(state, 40) : random_problem(state, 40);
}

int main(void) {
    const int code = gpu_open(&g, 0);
    if (code != EXIT_OK) return code;

    for (int i = 0; i < COUNT_OF(wrong); i++) {
        const verdict v = verify_as(wrong[i].flaw, wrong[i].claim, wrong[i].problem);
        EXPECT(v.outcome == OUTCOME_WRONG, wrong[i].flaw);
        EXPECT_TEXT(v.detail.text, wrong[i].detail);
    }
    const verdict refused = verify_flaw("refuses", &plain);
    EXPECT(refused.outcome == OUTCOME_FAILED, "a refused launch");
    EXPECT_TEXT(refused.detail.text, "no launch today");

    uint64_t state = 2;
    for (int i = 0; i < 6 * DISTRIBUTIONS; i++) {
        problem p = random_of_routine(&state, (blas_routine)(i / DISTRIBUTIONS % 3));
        p.input = (input_distribution)(i % DISTRIBUTIONS);
        test_reference_against_host_loop(&p);
        EXPECT(verify_flaw("right", &p).outcome == OUTCOME_OK, problem_flags(&p).text);
    }
    test_reported_error(5);
    test_findings();
    test_share_recomputed();
    test_epilogues();
    test_batch_too_large_to_count();
    gpu_close(&g);
    return conclude();
}
