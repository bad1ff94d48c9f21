/* The problems that a user's kernel must pass, and the search for the smallest that it fails. */
#pragma once
#include "diagnosis/constraints.h"
#include "diagnosis/diagnosis.h"

/* One test of the kernel, on one problem. */
typedef struct probe {
    problem problem;
    bool thorough; /* with many repeats, and the test of its stream */
} probe;

typedef struct test_runner {
    /* A flaw may end the kernel's process, and the next probe then starts a new one. */
    diagnosis (*try_probe)(void *context, const probe *p);
    /* The next probe is to be the first in its process. */
    void (*restart_process)(void *context);
    void *context;
    constraints constraints;
    int round_dim; /* a multiple of any likely tile */
    /* Then only single products can run, and a large one would show no more races. */
    bool is_interpreted;
} test_runner;

typedef struct test_result {
    int passed;        /* problems */
    diagnosis found;   /* with no flaw: the largest problem's launches, or why none ran */
    problem problem;   /* the one that it is about */
    bool repeats;      /* the failure was reproduced in a new process */
    message elsewhere; /* advice drawn from the shapes that passed; may be empty */
    message left_out;  /* why a problem was too large to try; may be empty */
} test_result;

static inline bool is_right(const test_result *r) {
    return r->found.flaw == FLAW_NONE && r->passed > 0;
}

/* A flaw ends the tests, and so does something that cannot be run. */
static inline bool has_ended(const test_result *r) {
    return is_flawed(&r->found) || r->found.flaw == FLAW_UNSUPPORTED;
}

/* From round squares to ragged, small and random problems, until one fails. */
test_result run_test_suite(const test_runner *t, uint32_t seed, int random_count);

/* Adds a thorough probe of one problem to the result, which must have no flaw so far. */
void test_one_problem(const test_runner *t, const problem *p, test_result *result);
