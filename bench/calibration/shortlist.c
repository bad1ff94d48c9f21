#include "calibration/shortlist.h"

#include <math.h>
#include <stdlib.h>

#include "calibration/random_shapes.h"

enum { MOST_PLANS = 48, SURE_PLANS = 8, MOST_LAUNCHES = 8 };
static const double NEAR = 1.3;      /* times the quickest */
static const double MOST_US = 25000; /* for one run of each, past which only sure plans count */

typedef struct entry {
    const rungs_kernel *kernel;
    rungs_plan plan;
    rungs_math math;
    bool is_kernels_best;
    double us, rank; /* the logarithm of its time over the quickest, at first */
} entry;

static int by_rank(const void *x, const void *y) {
    const double a = ((const entry *)x)->rank, b = ((const entry *)y)->rank;
    return (a > b) - (a < b);
}

static int list_plans(const rungs_section *section, const rungs_gpu *card, const rungs_problem *p,
                      entry *entries) {
    const rungs_kernel *kernel = section->kernel;
    if (kernel == NULL || !rungs_internals()->may_time(kernel, card)) return 0;
    const rungs_problem launched = rungs_as_launched(kernel, p);
    if (p->batch / launched.batch > MOST_LAUNCHES) return 0;
    if (!isfinite(kernel->estimate(&launched, card, true).us)) return 0;

    rungs_plans plans = {0};
    section->model->formula->list(&(rungs_query){section->model, &launched, card}, true, &plans);
    int best = 0;
    for (int i = 0; i < plans.count; i++) {
        entries[i] = (entry){kernel, plans.at[i], math_of_kernel(kernel), false,
                             modelled_us(section, section->values, card, p, &plans.at[i])};
        if (entries[i].us < entries[best].us) best = i;
    }
    entries[best].is_kernels_best = true;
    return plans.count;
}

/* Against the quickest that is allowed wherever the entry is. */
static void rank_entries(entry *entries, int count) {
    double least_default = INFINITY, least = INFINITY;
    for (const entry *e = entries; e < entries + count; e++) {
        least = fmin(least, e->us);
        if (e->math == RUNGS_MATH_DEFAULT) least_default = fmin(least_default, e->us);
    }
    for (entry *e = entries; e < entries + count; e++)
        e->rank = log(e->us / (e->math == RUNGS_MATH_DEFAULT ? least_default : least));
    qsort(entries, count, sizeof *entries, by_rank);
}

void add_shortlist(timed_shape *s, const rungs_gpu *card, double uncertainty, uint64_t *state) {
    const rungs_tuning *tuning = card->tuning;
    entry *entries = allocate_array((size_t)tuning->count * RUNGS_MOST_PLANS, sizeof *entries);
    int count = 0;
    for (int i = 0; i < tuning->count; i++)
        count += list_plans(&tuning->sections[i], card, &s->problem, entries + count);
    rank_entries(entries, count);

    for (int i = 0; i < count; i++) {
        entry *e = &entries[i];
        if ((i < SURE_PLANS && e->rank < log(NEAR)) ||
            (e->is_kernels_best && e->rank < log(NEAR) + 3 * uncertainty))
            add_timed_plan(s, e->kernel, e->plan);
        e->rank += uncertainty * log(random_share(state));
    }
    qsort(entries, count, sizeof *entries, by_rank);
    double us = 0;
    for (const entry *e = entries; e < entries + count && e->rank < log(NEAR); e++) {
        if (s->count > MOST_PLANS || us + e->us > MOST_US) continue;
        us += e->us;
        add_timed_plan(s, e->kernel, e->plan);
    }
    free(entries);
}
