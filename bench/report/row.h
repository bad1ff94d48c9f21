/* One kernel on one problem: a row of the CSV, and of the table. */
#pragma once
#include "timing/measure.h"
#include "verify/verify.h"

typedef struct row {
    const candidate *who;
    problem problem;
    verdict verdict;
    double baseline_rms_error;
    timing timing; /* only where the outcome is OUTCOME_OK */
    int index;     /* the problem's place in the run */
} row;

/* What all the rows of a run share. */
typedef struct run_facts {
    const char *gpu_name;
    versions versions;
    const char *command; /* "sweep" or "accuracy" */
    bool warm_cache, sustained;
    message started;
    peak_rates peak;
    const char *gpu_id;
    const char *label;           /* the card, as a table names it */
    int code, capability;        /* what the running code was compiled for, and the card's own */
    const char *limits, *tuning; /* RUNGS_GPU_LIMITS and RUNGS_TUNING, or "" */
    int held_sms;
} run_facts;

/* The math class of the kernel that really ran, for a candidate that chooses among several. */
static inline const char *row_math(const row *r) {
    return r->verdict.found.math != NULL ? r->verdict.found.math : r->who->math;
}

static inline double tflops(const problem *p, double us) {
    return problem_flops(p) / us * 1e-6;
}

static inline double speedup(const timing *t) {
    return t->baseline_us.median / t->kernel_us.median;
}
