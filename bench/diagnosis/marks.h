/* Marking each output of a call right or wrong, and saying where the wrong ones lie. */
#ifndef BENCH_DIAGNOSIS_MARKS_H
#define BENCH_DIAGNOSIS_MARKS_H

#include "diagnosis/diagnosis.h"
#include "diagnosis/host_operands.h"

/* From the best to the worst. */
typedef enum mark { MARK_RIGHT, MARK_WRONG, MARK_NAN, MARK_UNWRITTEN, MARK_KINDS } mark;

/* One call. The arrays are dense, row by row. */
typedef struct marked_call {
    specimen given, left; /* the matrices before it and after it */
    double *wanted, *magnitudes;
    unsigned char *marks;
    int64_t with_mark[MARK_KINDS];
} marked_call;

static inline int64_t count_outputs(const marked_call *c) {
    return (int64_t)c->given.problem.size.m * c->given.problem.size.n;
}

static inline int64_t count_wrong(const marked_call *c) {
    return count_outputs(c) - c->with_mark[MARK_RIGHT];
}

/* An output by its index in the dense arrays. */
static inline float output_at(const specimen *s, int64_t index) {
    return *entry(&s->at[MATRIX_C], index / s->problem.size.n, index % s->problem.size.n);
}

void mark_outputs(marked_call *c, error_bound bound);

/* Fills in the map and the facts, if any output is wrong. */
void show_wrong_outputs(const marked_call *c, diagnosis *d);

/* Each of these returns whether its flaw is there, and if so fills in the diagnosis. */
bool find_unwritten(const marked_call *c, diagnosis *d);
bool find_stray_writes(const marked_call *c, diagnosis *d);

#endif
