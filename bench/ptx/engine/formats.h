/* The floating-point formats, to and from a double, which holds every value of each exactly. */
#pragma once
#include "ptx/parser/instruction.h"

typedef enum rounding { TO_NEAREST_EVEN, TO_NEAREST_AWAY, TO_ZERO, DOWNWARD, UPWARD } rounding;

/* Of one value, even if the type is a pair. */
double real_value(uint64_t bits, type t);

/* Any NaN becomes the one that a GPU's arithmetic makes. */
uint64_t real_bits(double value, type t, rounding mode);

double round_to_integer(double value, rounding mode);
