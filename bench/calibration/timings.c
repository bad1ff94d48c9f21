#include "calibration/timings.h"

#include <math.h>
#include <string.h>

#include "core/append.h"

timed_shape *add_shape(timed_shapes *list, const rungs_problem *p) {
    APPEND(list->at, list->count, (timed_shape){*p, 1, {{.us = INFINITY}}});
    return &list->at[list->count - 1];
}

rungs_math math_of_kernel(const rungs_kernel *kernel) {
    rungs_math math = RUNGS_MATH_FAST;
    rungs_math_setting(kernel->math, &math);
    return math;
}

int add_timed_plan(timed_shape *s, const rungs_kernel *kernel, rungs_plan plan) {
    for (int i = 0; i < s->count; i++)
        if (s->at[i].kernel == kernel && memcmp(&s->at[i].plan, &plan, sizeof plan) == 0) return i;
    if (s->count == MOST_TIMED_PLANS) return -1;
    s->at[s->count] = (timed_plan){kernel, plan, math_of_kernel(kernel), INFINITY};
    return s->count++;
}

const timed_plan *quickest_plan(const timed_shape *s, rungs_math math) {
    const timed_plan *best = NULL;
    for (const timed_plan *t = s->at + 1; t < s->at + s->count; t++)
        if (t->math <= math && t->us < (best != NULL ? best->us : INFINITY)) best = t;
    return best;
}

double modelled_us(const rungs_section *section, const double *values, const rungs_gpu *card,
                   const rungs_problem *p, const rungs_plan *plan) {
    const rungs_problem launched = rungs_as_launched(section->kernel, p);
    const rungs_query q = {section->model, &launched, card};
    return rungs_plan_us(&q, plan, values) * p->batch / launched.batch;
}

rungs_plan plan_of_cublas(const rungs_gpu *card, const rungs_problem *p) {
    const rungs_query q = {section_of_cublas(card->tuning)->model, p, card};
    rungs_plans plans = {0};
    q.model->formula->list(&q, true, &plans);
    return plans.at[0];
}
