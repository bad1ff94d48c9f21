/* Deciding whether a contender's result is right. */
#ifndef BENCH_VERIFY_H
#define BENCH_VERIFY_H

#include "contender.h"

typedef struct verdict {
    outcome outcome;
    double rms_error; /* ||C - C64|| / ||C64|| on the problem's own input; NaN if not measured */
    message detail;
} verdict;

/* Runs the three checks on every contender, and leaves the problem's own input in the trial, which
 * needs room for the reference. If the GPU is lost, those not yet judged are skipped. */
void verify(gpu *g, trial *t, const contender *contenders, int count, verdict *verdicts);

/* One more call on the input that verify() left, for a kernel that is right only at first. */
void verify_again(gpu *g, const trial *t, const contender *who, verdict *v);

/* Checks that on the inputs already in the trial, every contender gives exactly the answer. */
void verify_answer(gpu *g, const trial *t, const formula *answer, const contender *contenders,
                   int count, verdict *verdicts);

void skip_all(const message *why, int count, verdict *verdicts);

#endif
