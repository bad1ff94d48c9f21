#include "diagnosis/experiments.h"

#include <stdlib.h>
#include <string.h>

#include "diagnosis/patterns.h"

enum { REPEATS_OF_A_WRONG_CALL = 8 };

typedef struct experiment {
    const kernel_under_test *who;
    problem asked;
    checked_call call;
    float *earlier_c; /* C's allocation, as some earlier call left it */
    int right_calls;
    diagnosis d;
} experiment;

typedef enum input_kind { INTEGERS, FRACTIONS } input_kind;

static bool call_kernel(experiment *e) {
    const host_operands *h = &e->call.after;
    const int by_columns = e->who->waived.column_major;
    host_operands_copy(h, &e->call.before);
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        if (by_columns >> role & 1) store_by_columns(&h->at[role], false);
    const bool has_ended = e->who->call(e->who->context, h, &e->d);
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        if (by_columns >> role & 1) store_by_columns(&h->at[role], true);
    return has_ended;
}

/* An output that the kernel leaves alone, or makes no whole number of, is exempt. */
static void want_own_product(experiment *e) {
    checked_call *c = &e->call;
    const problem *p = &c->before.problem;
    c->after.problem.alpha = 1;
    c->after.problem.beta = 0;
    const bool has_ended = call_kernel(e);
    c->after.problem = *p;
    c->wants_own_product = true;
    for (int64_t i = 0; i < count_outputs(c) && has_ended; i++) {
        const double own = output_at(&c->after, i), old = output_at(&c->before, i);
        c->wanted[i] = p->alpha * own + p->beta * old;
        c->magnitudes[i] = own != old && own == trunc(own) && fabs(own) < 0x1p22 ? 0 : INFINITY;
    }
}

/* On integers, the sums are exact in any order, so even atomics must give the very same bits. */
static void prepare(experiment *e, input_kind kind, int number) {
    checked_call *c = &e->call;
    const uint64_t seed = (uint64_t)e->asked.seed << 8 | (unsigned)number;
    c->before.problem = c->after.problem = kind == INTEGERS ? exact_problem(&e->asked) : e->asked;
    fill_at_random(&c->before, seed, kind == INTEGERS ? exact_range(e->asked.size.k) : 0);
    if (e->who->waived.old_c) fill_elements(&c->before.at[MATRIX_C], 0);
    if (e->who->waived.product)
        want_own_product(e);
    else
        e->who->reference(e->who->context, &c->before, c->wanted, c->magnitudes);
}

static bool run(experiment *e, input_kind kind) {
    checked_call *c = &e->call;
    if (is_flawed(&e->d) || !call_kernel(e)) return false;
    classify_outputs(c,
                     kind == INTEGERS ? (error_bound){0} : element_bound(e->who->math, &e->asked));
    return true;
}

static void save_result(const experiment *e) {
    const matrix *c = &e->call.after.at[MATRIX_C];
    memcpy(e->earlier_c, c->allocation, c->floats * sizeof(float));
}

static bool is_same_as_earlier(const experiment *e) {
    const matrix *c = &e->call.after.at[MATRIX_C];
    return same_bits(e->earlier_c, c->allocation, c->floats);
}

/* Like the find_ functions of outputs.h, those below return true once they have a diagnosis. A call
 * that does not complete always gives one. */

static bool run_and_inspect(experiment *e, input_kind kind) {
    e->d.alpha = e->call.before.problem.alpha;
    e->d.beta = e->call.before.problem.beta;
    if (!run(e, kind)) return true;
    show_wrong_outputs(&e->call, &e->d);
    return !e->who->waived.strays && find_stray_writes(&e->call, &e->d);
}

static bool find_replay(experiment *e) {
    if (e->right_calls == 0) return false;
    const bool is_idle =
        same_bits(e->call.after.at[MATRIX_C].allocation, e->call.before.at[MATRIX_C].allocation,
                  e->call.before.at[MATRIX_C].floats);
    if (!is_idle && !is_same_as_earlier(e)) return false;
    explain(&e->d.advice, "Every call must compute its product from the A and B that it is given.");
    return diagnose(&e->d, FLAW_REPLAYS, is_idle, "%s",
                    is_idle ? "it computes only at first: a later call wrote nothing"
                            : "it replays an earlier result: C was the same after A and B changed");
}

static bool report_nondeterminism(experiment *e) {
    explain(&e->d.advice,
            "Is a __syncthreads() missing, or is something read before it is written? "
            "compute-sanitizer finds races: see docs/your-kernel.md.");
    return diagnose(&e->d, FLAW_NONDETERMINISTIC, 0,
                    "its results change between runs on the same input");
}

static bool find_nondeterminism(experiment *e) {
    save_result(e);
    for (int i = 0; i < REPEATS_OF_A_WRONG_CALL; i++) {
        if (!run(e, INTEGERS)) return true;
        if (!is_same_as_earlier(e)) return report_nondeterminism(e);
    }
    return false;
}

/* Poisons only this range of the memory around one matrix, and sees whether NaN reaches C. */
static bool nan_reaches_c(experiment *e, matrix_role role, int64_t first, int64_t end) {
    const host_operands *h = &e->call.before;
    for (matrix_role other = MATRIX_A; other < MATRIX_ROLES; other++)
        fill_surroundings(&h->at[other], 0, h->at[other].floats, 0);
    fill_surroundings(&h->at[role], first, end, poison_for(role));
    return run(e, INTEGERS) && e->call.counts[OUTPUT_NAN] > 0;
}

/* Bisects for the furthest float outside the matrix whose value reaches C. */
static int64_t overrun_distance(experiment *e, matrix_role role, bool past_end) {
    const matrix *x = &e->call.before.at[role];
    const int64_t start = x->data - x->allocation, end = end_of_elements(x);
    int64_t reached = 0, beyond = past_end ? x->floats - end : start;
    while (reached < beyond) {
        const int64_t middle = (reached + beyond) / 2;
        if (past_end ? nan_reaches_c(e, role, end + middle, x->floats)
                     : nan_reaches_c(e, role, 0, start - middle))
            reached = middle + 1;
        else
            beyond = middle;
    }
    return reached;
}

static void describe_reads(experiment *e, matrix_role role, message *reads) {
    if (!nan_reaches_c(e, role, 0, e->call.before.at[role].floats)) return;
    const int64_t after = overrun_distance(e, role, true),
                  distance = after > 0 ? after : overrun_distance(e, role, false);
    const message where = distance == 0
                              ? message_of("the padding")
                              : overrun_text(&e->call.before.at[role], distance, after > 0);
    append_text(reads, ", and ", message_of("%s of %c", where.text, "ABC"[role]).text);
}

static bool trace_nan(experiment *e) {
    const int64_t nans = e->call.counts[OUTPUT_NAN];
    if (nans == 0) return false;
    message reads = {""};
    if (!nan_reaches_c(e, MATRIX_A, 0, 0))
        for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
            describe_reads(e, role, &reads);
    if (is_flawed(&e->d)) return true;
    if (reads.text[0] == '\0')
        return diagnose(&e->d, FLAW_NAN, 0, "it writes NaN to %s of C, from inputs that hold none",
                        nans == count_outputs(&e->call) ? "all" : "part");
    explain(&e->d.advice,
            "Are the indices right, and does it load 0 in place of anything beyond an edge, in "
            "both A and B? What lies there may be NaN, as it is here, and 0 times NaN is NaN.");
    return diagnose(&e->d, FLAW_READS_OUTSIDE, 0, "it overruns its inputs: it reads %s",
                    reads.text);
}

static bool tries_fractions(const experiment *e) {
    return !e->who->waived.precision && !e->who->waived.product;
}

/* Small integers survive the rounding of inputs, but not a narrow accumulator. A missing term would
 * look like a precision of a few bits, so under 7 bits is not reported as rounding. */
static bool find_narrow_accumulator(experiment *e) {
    if (!tries_fractions(e)) return false;
    prepare(e, FRACTIONS, 0);
    return !run(e, FRACTIONS) || find_low_precision(&e->call, 7, e->who->math, &e->d);
}

/* The order matters: each test assumes that those before it found nothing. */
static bool check_integers(experiment *e, bool is_repeat) {
    const checked_call *c = &e->call;
    if (run_and_inspect(e, INTEGERS)) return true;
    if (count_wrong(c) == 0) return false;
    if (find_replay(e)) return true;
    if (is_repeat) return report_nondeterminism(e);
    return find_unwritten(c, &e->d) || find_nondeterminism(e) || trace_nan(e) ||
           find_pattern(c, &e->d) || find_narrow_accumulator(e) ||
           diagnose(&e->d, FLAW_UNEXPLAINED, 0, "the result is wrong, in no pattern known here");
}

static bool check_fractions(experiment *e) {
    const checked_call *c = &e->call;
    if (run_and_inspect(e, FRACTIONS)) return true;
    const double excess = rms_error_of(c) / rms_limit(e->who->math, &e->asked);
    const bool may_overflow = fabsf(e->asked.alpha) > 0x1p64f || fabsf(e->asked.beta) > 0x1p64f;
    if (count_wrong(c) == 0 && (excess <= 1 || may_overflow)) return false;
    if (count_wrong(c) == 0) explain(&e->d.facts, "its RMS error is %.3g times the limit", excess);
    if (find_replay(e) || find_low_precision(c, 0, e->who->math, &e->d)) return true;
    /* On fractions, atomics alone would make the bits vary. So only a right call shows a race. */
    const int64_t wrong = count_wrong(c);
    for (int i = 0; i < REPEATS_OF_A_WRONG_CALL && wrong > 0; i++) {
        if (!run(e, FRACTIONS)) return true;
        if (count_wrong(c) == 0) return report_nondeterminism(e);
    }
    explain(&e->d.advice, "If it is meant to be less accurate than its class, declare another with "
                          "SGEMM_MATH. docs/accuracy.md has each one's bound.");
    return diagnose(&e->d, FLAW_UNEXPLAINED, 1,
                    "it is right on small whole numbers, and wrong on fractions");
}

static bool find_reading_of_c(experiment *e, input_kind prepared) {
    if (e->asked.beta != 0 || e->who->needs_finite_c || e->who->waived.old_c) return false;
    fill_elements(&e->call.before.at[MATRIX_C], poison_for(MATRIX_C));
    if (!run(e, prepared)) return true;
    if (count_wrong(&e->call) == 0) return false;
    show_wrong_outputs(&e->call, &e->d);
    if (e->call.counts[OUTPUT_NAN] < count_wrong(&e->call)) return report_nondeterminism(e);
    explain(&e->d.advice, "New memory may hold NaN, and 0 times NaN is NaN. Store this:\nbeta == 0 "
                          "? alpha * sum : alpha * sum + beta * c");
    return diagnose(&e->d, FLAW_READS_OLD_C, 0, "it reads C when beta is 0");
}

static void run_experiments(experiment *e, int repeats) {
    for (int round = 0; round < 2 + repeats; round++) {
        if (round < 2) prepare(e, INTEGERS, round);
        if (check_integers(e, round >= 2)) return;
        save_result(e);
        e->right_calls++;
    }
    if (!tries_fractions(e)) {
        find_reading_of_c(e, INTEGERS);
        return;
    }
    prepare(e, FRACTIONS, 2);
    if (!check_fractions(e)) find_reading_of_c(e, FRACTIONS);
}

diagnosis diagnose_kernel(const kernel_under_test *who, const problem *p, int repeats) {
    experiment e = {who, *p, checked_call_create(p)};
    e.earlier_c = allocate_array(e.call.before.at[MATRIX_C].floats, sizeof *e.earlier_c);
    run_experiments(&e, repeats);
    free(e.earlier_c);
    checked_call_destroy(&e.call);
    return e.d;
}

diagnosis screen_kernel(const kernel_under_test *who, const problem *p) {
    experiment e = {who, *p, checked_call_create(p)};
    const int64_t *counts = e.call.counts;
    prepare(&e, INTEGERS, 0);
    if (!run_and_inspect(&e, INTEGERS) && count_wrong(&e.call) > 0) {
        /* A few outputs may have kept their values by chance. */
        const bool has_gaps = 8 * counts[OUTPUT_UNWRITTEN] > count_outputs(&e.call);
        const flaw of_values = counts[OUTPUT_NAN] > 0 ? FLAW_NAN : FLAW_UNEXPLAINED;
        diagnose(&e.d, has_gaps ? FLAW_UNWRITTEN : of_values, 0, "the result is wrong");
    }
    e.d.is_mostly_right = counts[OUTPUT_RIGHT] > counts[OUTPUT_WRONG] + counts[OUTPUT_NAN] &&
                          32 * counts[OUTPUT_RIGHT] > count_outputs(&e.call);
    checked_call_destroy(&e.call);
    return e.d;
}
