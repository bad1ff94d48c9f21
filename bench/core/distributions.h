/* The families of input. families.cuh defines the hard ones, and docs/benchmark.md lists them. */
#ifndef BENCH_FAMILIES_H
#define BENCH_FAMILIES_H

#include "core/common.h"

typedef enum input_family {
    INPUT_SIGNED,
    INPUT_POSITIVE,
    INPUT_NORMAL,
    INPUT_LOG_NORMAL,
    INPUT_SOFTMAX,
    INPUT_GRADED,
    INPUT_GRADED_ROWS,
    INPUT_OUTLIER,
    INPUT_SPARSE,
    INPUT_SUBNORMAL,
    INPUT_HUGE,
    INPUT_NON_FINITE,
    INPUT_SCATTERED,
    INPUT_RAMP,
    INPUT_ZEROS,
    INPUT_FAMILIES
} input_family;
extern const char *const input_names[INPUT_FAMILIES];

typedef struct family_list {
    input_family at[INPUT_FAMILIES];
    int count;
} family_list;

/* All but ramp and zeros. */
family_list random_families(void);

/* Names between commas, or "all"; a repeat counts once. */
bool parse_families(const char *text, family_list *families, message *why);

#endif
