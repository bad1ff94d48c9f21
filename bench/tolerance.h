/* How much error a right result may have. docs/method.md gives the reasons. */
#ifndef BENCH_TOLERANCE_H
#define BENCH_TOLERANCE_H

#include "problem.h"

/* An element may be off by `relative` times its magnitude, |alpha||A||B| + |beta||C|, plus
 * `absolute` for underflow. All zeros asks for equality. */
typedef struct error_bound {
    double relative, absolute;
} error_bound;

/* False if the math class is unknown, and so cannot be verified. */
bool is_math_class(const char *math);

error_bound element_bound(const char *math, const problem *p);

/* The most that the root mean square error may be, for inputs uniform in [-1, 1). */
double rms_limit(const char *math, const problem *p);

/* For the exact check: the largest integer to put in the matrices, and the same problem with powers
 * of two for alpha and beta. */
int exact_range(int k);
problem exact_problem(const problem *p);

/* Whether a partial sum may overflow, so that no particular result is promised. */
HOST_DEVICE static inline bool is_exempt(double magnitude) {
    return magnitude >= 0x1p127;
}

/* Written so that a NaN is outside. */
HOST_DEVICE static inline bool within_bound(error_bound bound, double error, double magnitude) {
    const double most = bound.relative * magnitude + bound.absolute;
    return error <= most && error >= -most;
}

#endif
