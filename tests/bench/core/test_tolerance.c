/* The limits on error. */
#include <math.h>

#include "core/tolerance.h"
#include "expect.h"

static void test_element_bound(void) {
    const problem p = {.size = {1, 1, 61}, .alpha = 1};
    const error_bound bound = element_bound("fp32", &p);
    EXPECT(is_acceptable(bound, -0x1p-18, 0, 1) && !is_acceptable(bound, 0x1.01p-18, 0, 1),
           "(k + 3) u");
    EXPECT(!is_acceptable(bound, NAN, 0, 1) && !is_acceptable(bound, 0, 0, NAN), "NaN");
    EXPECT(!is_acceptable(bound, -INFINITY, 0, 1), "infinity");
    EXPECT(!is_acceptable(bound, 0, 0x1p-14, 0x1p-14), "zero in place of a small result");
    EXPECT(is_acceptable(bound, 0x1p-149, 0, 0) && !is_acceptable(bound, 0x1p-140, 0, 0),
           "underflow");
    EXPECT(is_exempt(0x1p128) && !is_exempt(0x1p100) && !is_exempt(NAN), "overflow");
    EXPECT(is_math_class("tf32") && !is_math_class("fp8") && !is_math_class(NULL), "classes");
}

static void test_other_classes(void) {
    const problem p = {.size = {1, 1, 52}, .alpha = 1};
    const error_bound split = element_bound("split-fp16", &p), wide = element_bound("fp64-sum", &p);
    EXPECT(is_acceptable(split, 0x1p-18, 0, 1) && !is_acceptable(split, 0x1.01p-18, 0, 1),
           "(k + 12) u");
    EXPECT(is_acceptable(wide, 1 + 0x1p-24, 1, 9) && !is_acceptable(wide, 1 + 0x1.01p-24, 1, 9),
           "one rounding of the result, not of its magnitude");
    EXPECT(is_acceptable(wide, 0x1p-47, 0, 1) && !is_acceptable(wide, 0x1p-46, 0, 1), "in FP64");
    EXPECT(is_acceptable(wide, 0, 0x1p-150, 0) && !is_acceptable(wide, 0, 0x1p-148, 0),
           "underflow");
    EXPECT(is_full_precision("fp32") && is_full_precision("fp64-sum") &&
               is_full_precision("split-fp16") && !is_full_precision("tf32"),
           "who must get 1024.5 right");
}

static void test_non_finite(void) {
    static const double values[] = {1, INFINITY, -INFINITY, NAN};
    const error_bound generous = {1e9, 1e9, 1e9};
    for (int got = 0; got < COUNT_OF(values); got++)
        for (int want = 0; want < COUNT_OF(values); want++)
            EXPECT(is_acceptable(generous, values[got], values[want], 1) == (got == want),
                   "each matches only itself");
}

/* Plain FP32 has a relative RMS error of 0.3 sqrt(k) u, and TF32 one of 2.6e-4. */
static void test_rms_limit(int k) {
    const problem p = {.size = {1, 1, k}, .alpha = 1};
    const double size = sqrt(k) / 3, limit = rms_limit("fp32", &p) / size;
    EXPECT(limit > 0.3 * sqrt(k) * 0x1p-24 && limit < 2.6e-4, problem_title(&p).text);
    EXPECT(rms_limit("tf32", &p) / size > 2.6e-4, problem_title(&p).text);
    EXPECT(rms_limit("split-fp16", &p) / size < 2.6e-4, problem_title(&p).text);
    const double wide = rms_limit("fp64-sum", &p) / size;
    EXPECT(wide > 0x1p-24 && wide < 5 * 0x1p-24, problem_title(&p).text);
}

static void test_exact_inputs(int k) {
    const problem p = {.size = {1, 1, k}, .alpha = 0.3f, .beta = 7}, exact = exact_problem(&p);
    const double range = exact_range(k);
    const double largest = fabsf(exact.alpha) * range * range * k + fabsf(exact.beta) * range;
    EXPECT(range >= 1 && largest / fabsf(exact.beta) < 0x1p24, problem_title(&p).text);
}

int main(void) {
    test_element_bound();
    test_other_classes();
    test_non_finite();
    for (int k = 1; k <= 1000000; k += 1 + k / 10) {
        test_rms_limit(k);
        test_exact_inputs(k);
    }
    return conclude();
}
