/* Which problems a user's kernel is meant for. */
#ifndef BENCH_DIAGNOSIS_REMIT_H
#define BENCH_DIAGNOSIS_REMIT_H

#include "core/problem.h"
#include "plugin/plugin.h"

typedef struct remit {
    own_limits limits;
    bool is_descriptor; /* a plain launcher takes only dense, aligned, untransposed matrices */
} remit;

/* The same memory and the same product, as the kernel is given it. SGEMV is left as it is. */
problem as_row_major(const problem *p);

bool check_limits(const own_limits *limits, message *why);

bool is_within(const remit *r, const problem *p, message *why);

/* The nearest row-major problem that is within it. */
problem bring_within(const remit *r, problem p);

#endif
