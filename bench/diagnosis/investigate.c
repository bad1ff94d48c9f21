#include "diagnosis/investigate.h"

#include <stdlib.h>
#include <string.h>

#include "diagnosis/patterns.h"

enum { REPEATS_OF_A_WRONG_CALL = 8 };

typedef struct inquiry {
    const subject *who;
    problem asked;
    marked_call call;
    float *earlier_c; /* C's allocation, as some earlier call left it */
    int right_calls;
    diagnosis d;
} inquiry;

typedef enum input_kind { INTEGERS, FRACTIONS } input_kind;

/* On integers, the sums are exact in any order, so even atomics must give the very same bits. */
static void prepare(inquiry *q, input_kind kind, int number) {
    marked_call *c = &q->call;
    const uint64_t seed = (uint64_t)q->asked.seed << 8 | (unsigned)number;
    c->given.problem = c->left.problem = kind == INTEGERS ? exact_problem(&q->asked) : q->asked;
    (kind == INTEGERS ? fill_integers : fill_fractions)(&c->given, seed);
    q->who->reference(q->who->context, &c->given, c->wanted, c->magnitudes);
}

static bool run(inquiry *q, input_kind kind) {
    marked_call *c = &q->call;
    specimen_copy(&c->left, &c->given);
    if (!q->who->call(q->who->context, &c->left, &q->d)) return false;
    mark_outputs(c, kind == INTEGERS ? (error_bound){0} : element_bound(q->who->math, &q->asked));
    return true;
}

static void keep_result(const inquiry *q) {
    const matrix *c = &q->call.left.at[MATRIX_C];
    memcpy(q->earlier_c, c->allocation, c->floats * sizeof(float));
}

static bool is_as_kept(const inquiry *q) {
    const matrix *c = &q->call.left.at[MATRIX_C];
    return same_bits(q->earlier_c, c->allocation, c->floats);
}

/* Like the finders of marks.h, those below return whether they came to a diagnosis. A call that
 * did not come to its end is one. */

static bool run_and_inspect(inquiry *q, input_kind kind) {
    q->d.alpha = q->call.given.problem.alpha;
    q->d.beta = q->call.given.problem.beta;
    if (!run(q, kind)) return true;
    show_wrong_outputs(&q->call, &q->d);
    return find_stray_writes(&q->call, &q->d);
}

static bool find_replay(inquiry *q) {
    if (q->right_calls == 0) return false;
    const bool is_idle =
        same_bits(q->call.left.at[MATRIX_C].allocation, q->call.given.at[MATRIX_C].allocation,
                  q->call.given.at[MATRIX_C].floats);
    if (!is_idle && !is_as_kept(q)) return false;
    explain(&q->d.advice, "Every call must compute its product from the A and B that it is given.");
    return diagnose(&q->d, FLAW_REPLAYS, is_idle, "%s",
                    is_idle ? "it computes only at first: a later call wrote nothing"
                            : "it replays an earlier result: C was the same after A and B changed");
}

static bool call_it_unsteady(inquiry *q) {
    explain(&q->d.advice,
            "Is a __syncthreads() missing, or is something read before it is written? "
            "compute-sanitizer finds races: see docs/your-kernel.md.");
    return diagnose(&q->d, FLAW_UNSTEADY, 0, "its results change between runs on the same input");
}

static bool find_unsteadiness(inquiry *q) {
    keep_result(q);
    for (int i = 0; i < REPEATS_OF_A_WRONG_CALL; i++) {
        if (!run(q, INTEGERS)) return true;
        if (!is_as_kept(q)) return call_it_unsteady(q);
    }
    return false;
}

/* Whether NaN reaches C when there is none around the matrices but in this stretch of one. */
static bool lets_nan_in(inquiry *q, matrix_role role, int64_t first, int64_t end) {
    const specimen *s = &q->call.given;
    for (matrix_role other = MATRIX_A; other < MATRIX_ROLES; other++)
        fill_surroundings(&s->at[other], 0, s->at[other].floats, 0);
    fill_surroundings(&s->at[role], first, end, poison_for(role));
    return !is_flawed(&q->d) && run(q, INTEGERS) && q->call.with_mark[MARK_NAN] > 0;
}

/* How far from the matrix the furthest float lies that reaches C. */
static int64_t reach(inquiry *q, matrix_role role, bool past_end) {
    const matrix *x = &q->call.given.at[role];
    const int64_t start = x->data - x->allocation, end = end_of_elements(x);
    int64_t reached = 0, beyond = past_end ? x->floats - end : start;
    while (reached < beyond) {
        const int64_t spared = (reached + beyond) / 2;
        if (past_end ? lets_nan_in(q, role, end + spared, x->floats)
                     : lets_nan_in(q, role, 0, start - spared))
            reached = spared + 1;
        else
            beyond = spared;
    }
    return reached;
}

static void describe_reads(inquiry *q, matrix_role role, message *reads) {
    if (!lets_nan_in(q, role, 0, q->call.given.at[role].floats)) return;
    const int64_t after = reach(q, role, true),
                  distance = after > 0 ? after : reach(q, role, false);
    const message earlier = *reads;
    const char *joint = earlier.text[0] != '\0' ? ", and " : "";
    if (distance == 0)
        explain(reads, "%.200s%sthe padding of %c", earlier.text, joint, "ABC"[role]);
    else
        explain(reads, "%.200s%s%s of %c", earlier.text, joint,
                overrun_text(&q->call.given.at[role], distance, after > 0).text, "ABC"[role]);
}

static bool trace_nan(inquiry *q) {
    const int64_t nans = q->call.with_mark[MARK_NAN];
    if (nans == 0) return false;
    message reads = {""};
    if (!lets_nan_in(q, MATRIX_A, 0, 0))
        for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
            describe_reads(q, role, &reads);
    if (is_flawed(&q->d)) return true;
    if (reads.text[0] == '\0')
        return diagnose(&q->d, FLAW_NAN, 0, "it writes NaN to %s of C, from inputs that hold none",
                        nans == count_outputs(&q->call) ? "all" : "part");
    explain(&q->d.advice,
            "Are the indices right, and does it load 0 in place of anything beyond an edge, in "
            "both A and B? What lies there may be NaN, as it is here, and 0 times NaN is NaN.");
    return diagnose(&q->d, FLAW_READS_OUTSIDE, 0, "it overruns its inputs: it reads %s",
                    reads.text);
}

/* Integers survive the rounding of inputs, but not that of sums. A lost term would look like a few
 * bits, so those are not called rounding. */
static bool find_rounded_sums(inquiry *q) {
    prepare(q, FRACTIONS, 0);
    return !run(q, FRACTIONS) || find_low_precision(&q->call, 7, q->who->math, &q->d);
}

static bool call_it_unexplained(inquiry *q) {
    return diagnose(&q->d, FLAW_UNEXPLAINED, 0, "the result is wrong, in no pattern known here");
}

/* The order matters: each finder trusts that those before it found nothing. */
static bool judge_integers(inquiry *q, bool is_repeat) {
    const marked_call *c = &q->call;
    if (run_and_inspect(q, INTEGERS)) return true;
    if (count_wrong(c) == 0) return false;
    if (find_replay(q)) return true;
    if (is_repeat) return call_it_unsteady(q);
    return find_unwritten(c, &q->d) || find_unsteadiness(q) || trace_nan(q) ||
           find_pattern(c, &q->d) || find_rounded_sums(q) || call_it_unexplained(q);
}

static bool judge_fractions(inquiry *q) {
    const marked_call *c = &q->call;
    if (run_and_inspect(q, FRACTIONS)) return true;
    const double excess = rms_error_of(c) / rms_limit(q->who->math, &q->asked);
    const bool may_overflow = fabsf(q->asked.alpha) > 0x1p64f || fabsf(q->asked.beta) > 0x1p64f;
    if (count_wrong(c) == 0 && (excess <= 1 || may_overflow)) return false;
    if (count_wrong(c) == 0) explain(&q->d.facts, "its RMS error is %.3g times the limit", excess);
    if (find_replay(q) || find_low_precision(c, 0, q->who->math, &q->d)) return true;
    /* On fractions, atomics alone would make the bits vary. So only a right call shows a race. */
    const int64_t wrong = count_wrong(c);
    for (int i = 0; i < REPEATS_OF_A_WRONG_CALL && wrong > 0; i++) {
        if (!run(q, FRACTIONS)) return true;
        if (count_wrong(c) == 0) return call_it_unsteady(q);
    }
    return diagnose(&q->d, FLAW_UNEXPLAINED, 1,
                    "it is right on small whole numbers, and wrong on fractions");
}

static bool find_reading_of_c(inquiry *q) {
    if (q->asked.beta != 0) return false;
    fill_elements(&q->call.given.at[MATRIX_C], poison_for(MATRIX_C));
    if (!run(q, FRACTIONS)) return true;
    if (count_wrong(&q->call) == 0) return false;
    show_wrong_outputs(&q->call, &q->d);
    if (q->call.with_mark[MARK_NAN] < count_wrong(&q->call)) return call_it_unsteady(q);
    explain(&q->d.advice, "New memory may hold NaN, and 0 times NaN is NaN. Store this:\nbeta == 0 "
                          "? alpha * sum : alpha * sum + beta * c");
    return diagnose(&q->d, FLAW_READS_OLD_C, 0, "it reads C when beta is 0");
}

static void run_experiments(inquiry *q, int repeats) {
    for (int round = 0; round < 2 + repeats; round++) {
        if (round < 2) prepare(q, INTEGERS, round);
        if (judge_integers(q, round >= 2)) return;
        keep_result(q);
        q->right_calls++;
    }
    prepare(q, FRACTIONS, 2);
    if (!judge_fractions(q)) find_reading_of_c(q);
}

diagnosis investigate(const subject *who, const problem *p, int repeats) {
    inquiry q = {who, *p, {specimen_create(p), specimen_create(p)}};
    marked_call *c = &q.call;
    c->wanted = allocate_array(count_outputs(c), sizeof *c->wanted);
    c->magnitudes = allocate_array(count_outputs(c), sizeof *c->magnitudes);
    c->marks = allocate_array(count_outputs(c), sizeof *c->marks);
    q.earlier_c = allocate_array(c->given.at[MATRIX_C].floats, sizeof *q.earlier_c);
    run_experiments(&q, repeats);
    free(q.earlier_c);
    free(c->marks);
    free(c->magnitudes);
    free(c->wanted);
    specimen_destroy(&c->left);
    specimen_destroy(&c->given);
    return q.d;
}
