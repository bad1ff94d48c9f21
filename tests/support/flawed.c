#include "flawed.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is(const candidate *self, const char *name) {
    return strcmp(self->name, name) == 0;
}

/* Where a candidate looks for an operand. Only a vector has an increment. */
typedef struct address {
    float *start;
    int increment;
} address;

static address address_of(const device_operands *d, matrix_role role, int product) {
    const problem *p = &d->problem;
    const int increments[] = {0, problem_incx(p), problem_incy(p)};
    const matrix *x = &d->matrices[role];
    return (address){x->data + product * x->stored.stride,
                     p->routine == ROUTINE_SGEMV ? increments[role] : 0};
}

static address misplace(const candidate *self, const device_operands *d, matrix_role role,
                        int product) {
    address at = address_of(d, role, product);
    if (is(self, "reuses the first B") && role == MATRIX_B) return address_of(d, role, 0);
    if (is(self, "takes the batch for dense")) at.start -= (int64_t)product * d->problem.pad;
    if (is(self, "ignores incx") && role == MATRIX_B) at.increment = 1;
    if (is(self, "ignores incy") && role == MATRIX_C) at.increment = 1;
    if (is(self, "ignores the sign of incx") && role == MATRIX_B) at.increment = abs(at.increment);
    if (is(self, "ignores the sign of incy") && role == MATRIX_C) at.increment = abs(at.increment);
    return at;
}

static float *vector_element(address at, int64_t elements, int64_t index) {
    return at.start + (at.increment > 0 ? index : index + 1 - elements) * at.increment;
}

static host_matrix read_from(const gpu *g, const problem *p, matrix_role role, address at) {
    const problem single = {p->size, p->row_major, p->transa, p->transb, .pad = p->pad};
    const host_matrix x = host_matrix_create(&single, role);
    if (at.increment == 0) copy_floats(g->stream, x.at, at.start, x.floats);
    for (int i = 0; i < x.rows && at.increment != 0; i++)
        copy_floats(g->stream, element(&x, i, 0), vector_element(at, x.rows, i), 1);
    return x;
}

static void write_to(const gpu *g, const host_matrix *x, address at) {
    if (at.increment == 0) copy_floats(g->stream, at.start, x->at, x->floats);
    for (int i = 0; i < x->rows && at.increment != 0; i++)
        copy_floats(g->stream, vector_element(at, x->rows, i), element(x, i, 0), 1);
}

host_matrix download_from_batch(const gpu *g, const device_operands *d, matrix_role role,
                                int product) {
    return read_from(g, &d->problem, role, address_of(d, role, product));
}

host_matrix download(const gpu *g, const device_operands *d, matrix_role role) {
    return download_from_batch(g, d, role, 0);
}

static void round_to_11_bits(const host_matrix *x) {
    for (size_t i = 0; i < x->floats; i++) {
        int exponent = 0;
        const float fraction = frexpf(x->at[i], &exponent);
        x->at[i] = ldexpf(rintf(fraction * 2048), exponent - 11);
    }
}

static void replace_all(const host_matrix *x, int kind, float replacement) {
    for (size_t i = 0; i < x->floats; i++)
        if (fpclassify(x->at[i]) == kind) x->at[i] = replacement;
}

static void misread_inputs(const candidate *self, problem *p, host_matrix x[MATRIX_ROLES]) {
    if (is(self, "drops the tail of k")) p->size.k -= p->size.k % 16;
    if (is(self, "ignores beta")) p->beta = 0;
    if (is(self, "ignores alpha")) p->alpha = 1;
    if (is(self, "rounds alpha")) p->alpha = rintf(p->alpha);
    if (is(self, "rounds to TF32")) round_to_11_bits(&x[MATRIX_A]);
    if (is(self, "flushes subnormals")) replace_all(&x[MATRIX_A], FP_SUBNORMAL, 0);
    if (is(self, "reads NaN as 0")) replace_all(&x[MATRIX_B], FP_NAN, 0);
    if (is(self, "multiplies B by A")) {
        const host_matrix a = x[MATRIX_A];
        x[MATRIX_A] = x[MATRIX_B];
        x[MATRIX_B] = a;
    }
}

static float sum_in_fp32(const problem *p, const host_matrix x[MATRIX_ROLES], int row, int col) {
    float sum = 0;
    for (int q = 0; q < p->size.k; q++) {
        const float a = *element(&x[MATRIX_A], row, q), b = *element(&x[MATRIX_B], q, col);
        sum = fmaf(a, b, sum);
    }
    return sum;
}

static float rounded_before_scaling(const problem *p, const host_matrix x[MATRIX_ROLES], int row,
                                    int col) {
    const problem plain = {.size = p->size, .alpha = 1};
    return fmaf(p->alpha, (float)host_product(&plain, x, row, col),
                p->beta * *element(&x[MATRIX_C], row, col));
}

static float misplace_non_finite(const candidate *self, float right, bool last) {
    if (is(self, "turns Inf into NaN") && isinf(right)) return NAN;
    if (is(self, "turns NaN into Inf") && isnan(right)) return INFINITY;
    if (is(self, "loses the sign of Inf") && isinf(right)) return INFINITY;
    if (is(self, "saturates") && isinf(right)) return copysignf(FLT_MAX, right);
    return is(self, "overflows") && last && fabsf(right) > 0x1p20f ? INFINITY : right;
}

static float output(const candidate *self, const problem *p, const host_matrix x[MATRIX_ROLES],
                    int row, int col) {
    const float old = *element(&x[MATRIX_C], row, col), right = (float)host_product(p, x, row, col);
    const bool last = row == p->size.m - 1 && col == p->size.n - 1;
    if (is(self, "does nothing") || (is(self, "only the first row") && row > 0)) return old;
    if (is(self, "writes NaN")) return NAN;
    if (is(self, "writes zeros")) return 0;
    if (is(self, "reads C when beta is 0")) return right + 0 * old;
    if (is(self, "one bit off") && last) return nextafterf(right, INFINITY);
    if (is(self, "one fraction off") && last && right != rintf(right)) return right + 0.01f;
    if (is(self, "sums in FP32")) return sum_in_fp32(p, x, row, col);
    if (is(self, "rounds before scaling")) return rounded_before_scaling(p, x, row, col);
    return misplace_non_finite(self, right, last);
}

static void replay_first_result(const host_matrix *c) {
    static float first[4096];
    static size_t kept;
    if (kept == 0 && c->floats <= COUNT_OF(first)) {
        kept = c->floats;
        memcpy(first, c->at, kept * sizeof *first);
    }
    if (kept == c->floats) memcpy(c->at, first, kept * sizeof *first);
}

static float *stray_target(const candidate *self, const device_operands *d, const host_matrix *c) {
    if (is(self, "writes before C")) return d->matrices[MATRIX_C].data - 1;
    if (is(self, "writes past C")) return d->matrices[MATRIX_C].data + c->floats;
    if (is(self, "writes in C's padding")) return d->matrices[MATRIX_C].data + c->ld - 1;
    if (is(self, "writes between two Cs")) return address_of(d, MATRIX_C, 1).start - 1;
    if (is(self, "writes between elements of y")) return d->matrices[MATRIX_C].data + 1;
    if (is(self, "writes between elements of x")) return d->matrices[MATRIX_B].data + 1;
    if (is(self, "writes to the last A"))
        return address_of(d, MATRIX_A, d->problem.batch - 1).start;
    if (is(self, "writes to A")) return d->matrices[MATRIX_A].data;
    if (is(self, "writes before B")) return d->matrices[MATRIX_B].data - 1;
    return NULL;
}

static void multiply(const candidate *self, const gpu *g, const device_operands *d, int product) {
    problem p = d->problem;
    host_matrix x[MATRIX_ROLES];
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        x[role] = read_from(g, &p, role, misplace(self, d, role, product));
    misread_inputs(self, &p, x);

    const host_matrix *c = &x[MATRIX_C];
    for (int row = 0; row < c->rows; row++)
        for (int col = 0; col < c->cols; col++)
            *element(c, row, col) = output(self, &p, x, row, col);
    if (is(self, "replays its first result")) replay_first_result(c);
    write_to(g, c, misplace(self, d, MATRIX_C, product));

    float *stray = stray_target(self, d, c);
    if (stray != NULL) copy_floats(g->stream, stray, &(float){0}, 1);
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) free(x[role].at);
}

static call_status run(const candidate *self, const gpu *g, const device_operands *d) {
    if (is(self, "refuses")) return failed_if("no launch today");
    if (is(self, "lacks memory")) return (call_status){OUTCOME_SKIPPED, "no room today"};
    const int products = problem_batch(&d->problem) - is(self, "skips the last product");
    for (int product = 0; product < products; product++) multiply(self, g, d, product);
    return (call_status){OUTCOME_OK};
}

candidate flawed(const char *name) {
    return (candidate){name, "", "fp32", run};
}
