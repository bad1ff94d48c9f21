/* Recognising a wrong result as the right result of another computation, such as A^T B. */
#pragma once
#include "diagnosis/outputs.h"

/* For a call on integers, whose wrong outputs must fit a pattern exactly. */
bool find_pattern(const checked_call *c, diagnosis *d);

/* For a call on fractions: whether its errors look like rounding, to at least so many bits. */
bool find_low_precision(const checked_call *c, int fewest_bits, const char *math, diagnosis *d);

double rms_error_of(const checked_call *c);
