#include "ptx/engine/formats.h"

#include <math.h>
#include <string.h>

enum { HALF_BIAS = 15, HALF_FRACTION_BITS = 10, DOUBLE_BIAS = 1023, DOUBLE_FRACTION_BITS = 52 };

static uint64_t bits_of_double(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of_bits(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double power_of_two(int exponent) {
    return double_of_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

typedef struct format {
    int precision, least_exponent; /* of a normal number, as frexp gives it */
    double largest;
} format;

static format format_of(type t) {
    if (t.kind == TYPE_BFLOAT) return (format){8, -125, 0x1.fep127};
    if (t.kind == TYPE_TF32) return (format){11, -125, 0x1.ffcp127};
    return t.bits == 16 ? (format){11, -13, 65504} : (format){24, -125, 0x1.fffffep127};
}

static double half_value(uint32_t bits) {
    const int exponent = (int)(bits >> HALF_FRACTION_BITS & 31);
    const uint32_t fraction = bits & 1023;
    double size = fraction == 0 ? INFINITY : NAN;
    if (exponent == 0) size = fraction * 0x1p-24;
    if (exponent > 0 && exponent < 31) size = (1024 + fraction) * 0x1p-25 * (1 << exponent);
    return (bits & 0x8000) != 0 ? -size : size;
}

/* The value is one that a half holds. */
static uint64_t half_bits(double value) {
    const uint64_t sign = signbit(value) ? 0x8000 : 0;
    const double size = fabs(value);
    if (isinf(size)) return sign | 0x7c00;
    if (size < 0x1p-14) return sign | (uint64_t)(size * 0x1p24);
    const uint64_t wide = bits_of_double(size) >> (DOUBLE_FRACTION_BITS - HALF_FRACTION_BITS);
    return sign | (wide - ((DOUBLE_BIAS - HALF_BIAS) << HALF_FRACTION_BITS));
}

double real_value(uint64_t bits, type t) {
    if (t.bits == 64) return double_of_bits(bits);
    if (t.kind == TYPE_FLOAT && t.bits == 16) return half_value((uint16_t)bits);
    uint32_t word = (uint32_t)(t.kind == TYPE_BFLOAT ? bits << 16 : bits);
    if (t.kind == TYPE_TF32) word &= 0xffffe000; /* tensor cores ignore the rest */
    float single = 0;
    memcpy(&single, &word, sizeof single);
    return single;
}

double round_to_integer(double value, rounding mode) {
    switch (mode) {
    case TO_NEAREST_AWAY: return round(value);
    case TO_ZERO: return trunc(value);
    case DOWNWARD: return floor(value);
    case UPWARD: return ceil(value);
    default: return rint(value);
    }
}

static double round_to_format(double value, format f, rounding mode) {
    if (isinf(value)) return value;
    const int exponent =
        (int)(bits_of_double(fabs(value)) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS + 1;
    const int last_place =
        (exponent > f.least_exponent ? exponent : f.least_exponent) - f.precision;
    const double rounded =
        round_to_integer(value * power_of_two(-last_place), mode) * power_of_two(last_place);
    if (fabs(rounded) <= f.largest) return rounded;
    const bool is_inward = mode == TO_ZERO || mode == (value > 0 ? DOWNWARD : UPWARD);
    return copysign(is_inward ? f.largest : INFINITY, value);
}

uint64_t real_bits(double value, type t, rounding mode) {
    if (isnan(value)) return (UINT64_C(1) << (t.bits - 1)) - 1;
    if (t.bits == 64) return bits_of_double(value);
    if (t.kind != TYPE_FLOAT || t.bits != 32 || mode != TO_NEAREST_EVEN)
        value = round_to_format(value, format_of(t), mode);
    if (t.kind == TYPE_FLOAT && t.bits == 16) return half_bits(value);
    const float single = (float)value;
    uint32_t word = 0;
    memcpy(&word, &single, sizeof word);
    return t.kind == TYPE_BFLOAT ? word >> 16 : word;
}
