#include "core/tolerance.h"

#include <math.h>
#include <string.h>

typedef struct math_class {
    const char *name;
    double unit;      /* u, the relative error of one rounding */
    double roundings; /* c, how many there are beyond one for each k */
    double last_unit; /* of the final rounding to FP32, if the accumulator is wider; else 0 */
    double step;      /* the spacing of subnormal inputs, where that is not FP32's; else 0 */
    bool has_guard;
} math_class;

static const math_class classes[] = {
    {"fp32", 0x1p-24, 3},
    {"fp64-sum", 0x1p-52, 3, 0x1p-24}, /* twice FP64's u, since the reference rounds as often */
    {"split-fp16", 0x1p-24, 12, .has_guard = true},
    {"tf32", 0x1p-11, 5}, /* each operand may be truncated, which costs 2 u */
    {"fp16", 0x1p-11, 5, 0, 0x1p-24},
    {"bf16", 0x1p-8, 5},
};

/* Plain FP32 reaches 0.3 here. The margin is for a C too small for its errors to average out. */
static const double RMS_MULTIPLE = 4;

/* Relative to GELU's argument: the bound in docs/accuracy.md, and that of PTX's tanh.approx. */
static const double GELU_ERROR = 0x1p-21, APPROXIMATE_GELU_ERROR = 0x1p-12;

static const math_class *find_class(const char *math) {
    for (int i = 0; i < COUNT_OF(classes); i++)
        if (math != NULL && strcmp(classes[i].name, math) == 0) return &classes[i];
    return NULL;
}

bool is_math_class(const char *math) {
    return find_class(math) != NULL;
}

message math_class_names(void) {
    message names = message_of("%s", classes[0].name);
    for (int i = 1; i < COUNT_OF(classes); i++)
        names = message_of("%s, %s", names.text, classes[i].name);
    return names;
}

bool is_full_precision(const char *math) {
    return find_class(math)->unit <= 0x1p-24;
}

bool has_guard(const char *math) {
    return find_class(math)->has_guard;
}

/* No product of two floats underflows in a wider accumulator. An input that underflows is allowed
 * for only where the other is at most 1. */
static double underflow_error(const math_class *kind, const problem *p) {
    const double terms = fabs((double)p->alpha) * p->size.k;
    return kind->last_unit > 0 ? 0x1p-149 : (terms + 2) * 0x1p-149 + 2 * terms * kind->step;
}

/* The sum is a float before the epilogue, so its last rounding is not relative to the result.
 * Adding the bias rounds again. GELU's slope is under 1.13, and it has an error of its own. */
static error_bound after_epilogue(error_bound before, const problem *p) {
    const epilogue_kind kind = p->epilogue;
    if (kind <= EPILOGUE_DEFAULT) return before;
    const double relative = before.relative + before.of_result + has_bias(kind) * 0x1p-24;
    if (activation_of(kind) != RUNGS_ACTIVATION_GELU)
        return (error_bound){relative, 0, before.absolute};
    const double own = p->approximates_tanh ? APPROXIMATE_GELU_ERROR : GELU_ERROR;
    return (error_bound){1.13 * relative + own, 0, 1.13 * before.absolute + 0x1p-149};
}

error_bound element_bound(const char *math, const problem *p) {
    const math_class *kind = find_class(math);
    return after_epilogue((error_bound){(p->size.k + kind->roundings) * kind->unit, kind->last_unit,
                                        underflow_error(kind, p)},
                          p);
}

/* Measured against the size that an element is expected to have: a small C can cancel by chance. */
double rms_limit(const char *math, const problem *p) {
    const math_class *kind = find_class(math);
    const double deviation = sqrt(1.0 / 3); /* of one input */
    const double expected = hypot(p->alpha * sqrt(p->size.k) * deviation * deviation,
                                  hypot(p->beta, has_bias(p->epilogue)) * deviation);
    const double relative = (sqrt(p->size.k) + kind->roundings) * kind->unit + kind->last_unit;
    const error_bound typical =
        after_epilogue((error_bound){relative, 0, underflow_error(kind, p)}, p);
    return RMS_MULTIPLE * typical.relative * expected + typical.absolute;
}

/* Sums stay under 2^21, which leaves a float room for alpha and beta. Past k = 2^21 the entries are
 * 1 and -1, and their random signs keep the sums far smaller still. */
int exact_range(int k) {
    int range = 8;
    while (range > 1 && (int64_t)range * range * k > 1 << 21) range--;
    return range;
}

/* 0 and 1 are kept, since a kernel may treat them specially. */
problem exact_problem(const problem *p) {
    problem exact = *p;
    if (p->alpha != 0 && p->alpha != 1) exact.alpha = 2;
    if (p->beta != 0 && p->beta != 1) exact.beta = -0.5f;
    if (p->epilogue == EPILOGUE_GELU) exact.epilogue = EPILOGUE_RELU;
    if (p->epilogue == EPILOGUE_GELU_BIAS) exact.epilogue = EPILOGUE_RELU_BIAS;
    return exact;
}
