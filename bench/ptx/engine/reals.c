/* Floating-point arithmetic, conversions and comparisons. A double is wide enough that rounding
 * first to it and then to a narrower format gives what IEEE 754 asks for, except in an FMA. */
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "ptx/engine/formats.h"
#include "ptx/engine/instructions.h"
#include "ptx/engine/sites.h"
#include "ptx/engine/trace.h"

/* Without this, each FMA on an x86 is a call to the C library. */
#ifdef __x86_64__
#define WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_FMA
#endif

/* Nearly all of a kernel's arithmetic, in a loop that the compiler can vectorize. */
WITH_FMA static void compute_floats(opcode op, const lanes a, const lanes b, const lanes c,
                                    uint64_t *restrict result) {
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        union {
            uint32_t bits;
            float value;
        } x = {(uint32_t)a[lane]}, y = {(uint32_t)b[lane]}, z = {(uint32_t)c[lane]};
        if (op == OP_MAD)
            z.value = fmaf(x.value, y.value, z.value);
        else
            z.value = op == OP_MUL ? x.value * y.value : x.value + y.value;
        result[lane] = (z.bits & INT32_MAX) > 0x7f800000 ? INT32_MAX : z.bits;
    }
}

static double flushed(const instruction *i, double value, type t) {
    return HAS(i, ftz) && t.bits == 32 && fabs(value) < FLT_MIN ? copysign(0, value) : value;
}

static double extreme(const instruction *i, double a, double b) {
    if (HAS(i, NaN) && (isnan(a) || isnan(b))) return NAN;
    return i->opcode == OP_MIN ? fmin(a, b) : fmax(a, b);
}

/* An .approx instruction gets the nearest result, which is within what it promises. */
static double compute(const step *s, double a, double b, double c) {
    const instruction *i = s->instruction;
    switch (i->opcode) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_MAD: return i->types[0].bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_DIV: return a / b;
    case OP_NEG: return -a;
    case OP_ABS: return fabs(a);
    case OP_MIN:
    case OP_MAX: return extreme(i, a, b);
    case OP_RCP: return 1 / a;
    case OP_SQRT: return sqrt(a);
    case OP_RSQRT: return 1 / sqrt(a);
    case OP_EX2: return exp2(a);
    case OP_LG2: return log2(a);
    case OP_COPYSIGN: return copysign(b, a);
    default: stop_as_unsupported(s, NULL);
    }
}

static void trace_real(const step *s, unsigned lane, int at, const double values[3]) {
    const instruction *i = s->instruction;
    const int bytes = i->types[0].bits / 8;
    traced of[3] = {{0}};
    for (int n = 0; n + 1 < i->operand_count; n++)
        of[n] = trace_operand(s, lane, &operand_of(s, n + 1)[lane], at, bytes, values[n]);
    const bool multiplies = i->opcode == OP_MUL || i->opcode == OP_MAD;
    set_tag((char *)&operand_of(s, 0)[lane] + at, bytes,
            multiplies ? trace_product_plus(of[0], of[1], of[2].tag)
                       : trace_sum(of[0].tag, of[1].tag));
}

static rounding rounding_of(const instruction *i) {
    if (HAS(i, rz) || HAS(i, rzi)) return TO_ZERO;
    if (HAS(i, rm) || HAS(i, rmi)) return DOWNWARD;
    if (HAS(i, rp) || HAS(i, rpi)) return UPWARD;
    return HAS(i, rna) ? TO_NEAREST_AWAY : TO_NEAREST_EVEN;
}

void run_real(const step *s) {
    const instruction *i = s->instruction;
    const type t = i->types[0];
    lanes result = {0};
    const rounding mode = rounding_of(i);
    const bool is_common = i->opcode == OP_MAD || i->opcode == OP_MUL || i->opcode == OP_ADD;
    if (is_common && t.bits == 32 && mode == TO_NEAREST_EVEN && !HAS(i, ftz) && !is_tracing(s)) {
        compute_floats(i->opcode, operand_of(s, 1), operand_of(s, 2), operand_of(s, 3), result);
        write_lanes(s, operand_of(s, 0), result);
        return;
    }
    if (mode != TO_NEAREST_EVEN)
        fesetround(mode == TO_ZERO ? FE_TOWARDZERO : mode == UPWARD ? FE_UPWARD : FE_DOWNWARD);
    FOR_LANES(lane, s->active) {
        for (int shift = 0; shift < 8 * bytes_of(t); shift += t.bits) {
            double values[3];
            for (int n = 0; n < COUNT_OF(values); n++)
                values[n] = flushed(i, real_value(operand_of(s, n + 1)[lane] >> shift, t), t);
            const double exact = compute(s, values[0], values[1], values[2]);
            result[lane] |= real_bits(flushed(i, exact, t), t, mode) << shift;
            if (is_tracing(s)) trace_real(s, lane, shift / 8, values);
        }
    }
    if (mode != TO_NEAREST_EVEN) fesetround(FE_TONEAREST);
    write_lanes(s, operand_of(s, 0), result);
}

static uint64_t clamp_to_integer(double value, type to) {
    const bool is_signed = to.kind == TYPE_SIGNED;
    const double end = ldexp(1, to.bits - is_signed);
    const uint64_t largest = UINT64_MAX >> (64 - to.bits + is_signed);
    if (isnan(value)) return 0;
    if (value >= end) return largest;
    if (!is_signed) return value > 0 ? (uint64_t)value : 0;
    return value < -end ? ~largest : (uint64_t)(int64_t)value;
}

static uint64_t convert(const instruction *i, uint64_t bits) {
    const type to = i->types[0], from = i->types[1];
    if (!is_real(from)) bits = extend(bits, from);
    if (!is_real(from) && !is_real(to) && !HAS(i, sat)) return extend(bits, to);
    double value = from.kind == TYPE_SIGNED ? (double)(int64_t)bits : (double)bits;
    if (is_real(from)) value = flushed(i, real_value(bits, from), from);
    if (HAS(i, rni) || HAS(i, rzi) || HAS(i, rmi) || HAS(i, rpi))
        value = round_to_integer(value, rounding_of(i));
    if (!is_real(to)) return clamp_to_integer(value, to);
    if (HAS(i, sat)) value = fmin(fmax(value, 0), 1);
    return real_bits(value, to, rounding_of(i));
}

static void trace_conversion(const step *s, unsigned lane, int operand_index, int at) {
    const type to = s->instruction->types[0], from = s->instruction->types[1];
    const uint64_t *given = &operand_of(s, operand_index)[lane];
    char *result = (char *)&operand_of(s, 0)[lane] + at;
    if (is_real(from) && is_real(to)) {
        set_tag(result, to.bits / 8, trace_operand(s, lane, given, 0, from.bits / 8, 1).tag);
    } else if (!is_real(from) && !is_real(to)) {
        trace_copy(result, given, from.bits / 8);
        set_tag(result + from.bits / 8, (to.bits - from.bits) / 8, 0);
    } else {
        set_tag(result, to.bits / 8, 0);
    }
}

/* To a pair, the first operand goes in the upper half. */
void run_conversion(const step *s) {
    const instruction *i = s->instruction;
    const bool is_pair = i->types[0].is_pair;
    uint64_t *to = operand_of(s, 0);
    const uint64_t *first = operand_of(s, 1), *second = operand_of(s, 2);
    FOR_LANES(lane, s->active) {
        if (is_tracing(s)) trace_conversion(s, lane, 1, is_pair ? 2 : 0);
        if (is_tracing(s) && is_pair) trace_conversion(s, lane, 2, 0);
        const uint64_t converted = convert(i, first[lane]);
        to[lane] = is_pair ? converted << 16 | convert(i, second[lane]) : converted;
    }
}

static inline int order_of(const instruction *i, uint64_t a, uint64_t b, type t) {
    if (is_real(t)) {
        const double x = flushed(i, real_value(a, t), t), y = flushed(i, real_value(b, t), t);
        if (isunordered(x, y)) return IS_UNORDERED;
        return x < y ? IS_LESS : x == y ? IS_EQUAL : IS_GREATER;
    }
    a = extend(a, t);
    b = extend(b, t);
    return is_less(a, b, t) ? IS_LESS : a == b ? IS_EQUAL : IS_GREATER;
}

static inline bool combined(const step *s, unsigned lane, bool holds) {
    const instruction *i = s->instruction;
    if (i->operand_count < 4) return holds;
    const bool other = predicate_of(s, 3, lane);
    if (HAS(i, and)) return holds && other;
    return HAS(i, or) ? holds || other : holds != other;
}

void run_comparison(const step *s) {
    const instruction *i = s->instruction;
    const bool is_set = i->opcode == OP_SET;
    const type t = i->types[is_set];
    const uint64_t truth =
        is_set && is_real(i->types[0]) ? real_bits(1, i->types[0], TO_NEAREST_EVEN) : UINT64_MAX;
    const uint64_t *a = operand_of(s, 1), *b = operand_of(s, 2);
    uint64_t *to = operand_of(s, 0);
    FOR_LANES(lane, s->active) {
        const bool holds = (order_of(i, a[lane], b[lane], t) & i->comparison) != 0;
        const bool result = combined(s, lane, holds);
        if (i->operands[0].count > 1) element_of(s, 0, 1)[lane] = combined(s, lane, !holds);
        to[lane] = result ? truth : 0;
    }
}
