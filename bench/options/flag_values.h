/* Reads the value of each flag into the options. */
#pragma once
#include "options/options.h"

/* A flag as it was given, and where its value goes. */
typedef struct setting {
    const char *flag, *value;
    options *chosen;
    message *why;
} setting;

/* False, with the reason, for a value that the flag does not take. */
typedef bool setter(const setting *s);
setter set_kernels, set_sizes, set_incx, set_incy, set_transa, set_transb, set_beta, set_pad,
    set_offset, set_device, set_random, set_dry_run, set_alpha, set_time_limit, set_layout,
    set_routine, set_batch, set_epilogue, set_input, set_seed, set_cache, set_load, set_shapes,
    set_out, set_seconds, set_hold_sms, set_strict, set_within_limits;
