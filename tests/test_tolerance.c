/* The limits on error. */
#include <math.h>

#include "expect.h"
#include "tolerance.h"

static void test_element_bound(void) {
    const problem p = {.size = {1, 1, 61}, .alpha = 1};
    const error_bound bound = element_bound("fp32", &p);
    EXPECT(within_bound(bound, -0x1p-18, 1) && !within_bound(bound, 0x1.01p-18, 1), "(k + 3) u");
    EXPECT(!within_bound(bound, NAN, 1) && !within_bound(bound, 0, NAN), "NaN");
    EXPECT(!within_bound(bound, -INFINITY, 1), "infinity");
    EXPECT(!within_bound(bound, 0x1p-14, 0x1p-14), "zero in place of a small result");
    EXPECT(within_bound(bound, 0x1p-149, 0) && !within_bound(bound, 0x1p-140, 0), "underflow");
    EXPECT(is_exempt(0x1p128) && !is_exempt(0x1p100) && !is_exempt(NAN), "overflow");
    EXPECT(is_math_class("tf32") && !is_math_class("fp8") && !is_math_class(NULL), "classes");
}

/* Plain FP32 has a relative RMS error of 0.3 sqrt(k) u, and TF32 one of 2.6e-4. */
static void test_rms_limit(int k) {
    const problem p = {.size = {1, 1, k}, .alpha = 1};
    const double size = sqrt(k) / 3, limit = rms_limit("fp32", &p) / size;
    EXPECT(limit > 0.3 * sqrt(k) * 0x1p-24 && limit < 2.6e-4, problem_title(&p).text);
    EXPECT(rms_limit("tf32", &p) / size > 2.6e-4, problem_title(&p).text);
}

static void test_exact_inputs(int k) {
    const problem p = {.size = {1, 1, k}, .alpha = 0.3f, .beta = 7}, exact = exact_problem(&p);
    const double range = exact_range(k);
    const double largest = fabsf(exact.alpha) * range * range * k + fabsf(exact.beta) * range;
    EXPECT(range >= 1 && largest / fabsf(exact.beta) < 0x1p24, problem_title(&p).text);
}

int main(void) {
    test_element_bound();
    for (int k = 1; k <= 1000000; k += 1 + k / 10) {
        test_rms_limit(k);
        test_exact_inputs(k);
    }
    return conclude();
}
