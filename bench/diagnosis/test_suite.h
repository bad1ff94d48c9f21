/* The problems that a user's kernel must pass, and the search for the smallest that it fails. */
#ifndef BENCH_DIAGNOSIS_EXAM_H
#define BENCH_DIAGNOSIS_EXAM_H

#include "diagnosis/constraints.h"
#include "diagnosis/diagnosis.h"

typedef struct probe {
    problem problem;
    bool thorough; /* with many repeats, and the test of its stream */
} probe;

typedef struct examiner {
    /* A flaw may cost the kernel its process, and the next probe then gets a new one. */
    diagnosis (*try_probe)(void *context, const probe *p);
    /* The next probe is to be the first in its process. */
    void (*start_afresh)(void *context);
    void *context;
    remit remit;
    int round_side; /* a multiple of any likely tile */
} examiner;

typedef struct exam_result {
    int passed;        /* problems */
    diagnosis found;   /* if it is no flaw: the largest problem's, or why none could be tried */
    problem problem;   /* the one that it is about */
    bool repeats;      /* it came again in a new process */
    message elsewhere; /* where the kernel is right, if that says anything */
} exam_result;

/* From round squares to ragged, small and random problems, until one fails. */
exam_result examine(const examiner *e, uint32_t seed, int random_count);

/* Adds a thorough probe of one problem to the result, which must have no flaw so far. */
void examine_problem(const examiner *e, const problem *p, exam_result *result);

#endif
