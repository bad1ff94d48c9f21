/* Deciding whether a candidate's result is right. */
#pragma once
#include "gpu/blocking_kernel.h"
#include "gpu/candidate.h"

/* What a call did on the problem's own input. A figure that was not measured is NaN. */
typedef struct findings {
    const char *math;   /* the arithmetic that ran; NULL if none did */
    double rms_error;   /* ||C - C64|| / ||C64||, where C64 is finite */
    double worst_error; /* of any element, in units of 2^-24 times its magnitude */
    double recomputed;  /* the share of outputs that the split's guard recomputed */
    /* These two are kept from a call that was wrong on any input, to say where to look. */
    const char *chosen; /* the library's kernel that ran; NULL if none did */
    char plan[96];      /* how that kernel divided the work */
} findings;

typedef struct verdict {
    outcome outcome;
    bool right_on_shape; /* it passed the checks that do not depend on the problem's input */
    findings found;
    message detail;
} verdict;

static inline bool is_wrong_only_on_input(const verdict *v) {
    return v->outcome == OUTCOME_WRONG && v->right_on_shape;
}

/* Runs the three checks on every candidate, and leaves the problem's own input in the operands,
 * which need room for the reference. If the GPU is lost, those not yet checked are skipped. */
void verify(gpu *g, device_operands *d, const candidate *candidates, int count, verdict *verdicts);

/* Follows verify() with another input, for the candidates that were right on the shape. */
void verify_next_input(gpu *g, device_operands *d, input_distribution input,
                       const candidate *candidates, int count, verdict *verdicts);

/* One more call on the input that verify() left, for a kernel that is right only at first. */
void verify_again(gpu *g, const device_operands *d, const candidate *who, verdict *v);

/* Likewise, for one that has begun to replay its result. It replaces the operands' values. */
void verify_on_new_input(gpu *g, device_operands *d, const candidate *who, verdict *v);

/* Checks that on the inputs already in the operands, every candidate gives exactly the answer. */
void verify_answer(gpu *g, const device_operands *d, const formula *answer,
                   const candidate *candidates, int count, verdict *verdicts);

/* Makes the verdict wrong if the candidate's work, on a problem of this size and routine, starts
 * before the stream reaches it or ends after the stream has moved on. */
void check_stream(gpu *g, blocker *held, const problem *like, const candidate *who, verdict *v);

void skip_all(const message *why, int count, verdict *verdicts);
