/* How much error a right result may have. docs/method.md gives the reasons. */
#pragma once
#include <math.h>

#include "core/problem.h"

/* An element may be off by `relative` times its magnitude, |alpha||A||B| + |beta||C| + |bias|, plus
 * `of_result` times its own size, plus `absolute` for underflow. All zeros asks for equality. */
typedef struct error_bound {
    double relative, of_result, absolute;
} error_bound;

/* False if the math class is unknown, and so cannot be verified. */
bool is_math_class(const char *math);
message math_class_names(void);

/* Whether the class stands in for FP32, and is not just a lower precision to compare with. */
bool is_full_precision(const char *math);

/* Whether its kernels have a range guard, which recomputes some outputs and counts them. */
bool has_guard(const char *math);

error_bound element_bound(const char *math, const problem *p);

/* The most that the root mean square error may be, for inputs uniform in [-1, 1). */
double rms_limit(const char *math, const problem *p);

/* For the exact check: the largest integer to put in the matrices, and the same problem with powers
 * of two for alpha and beta, and ReLU for GELU. */
int exact_range(int k);
problem exact_problem(const problem *p);

/* Whether a partial sum may overflow, so that no particular result is promised. */
HOST_DEVICE static inline bool is_exempt(double magnitude) {
    return magnitude >= 0x1p127;
}

/* Inf and NaN must be just where they are wanted. */
HOST_DEVICE static inline bool is_acceptable(error_bound bound, double got, double want,
                                             double magnitude) {
    if (isnan(want)) return isnan(got);
    if (isinf(want)) return got == want;
    return fabs(got - want) <=
           bound.relative * magnitude + bound.of_result * fabs(want) + bound.absolute;
}
