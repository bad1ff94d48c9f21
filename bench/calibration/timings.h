/* What calibration has timed. */
#pragma once
#include "api/internals.h"
#include "core/common.h"

#define MATHS (RUNGS_MATH_FAST + 1)

typedef struct timed_plan {
    const rungs_kernel *kernel; /* NULL for cuBLAS */
    rungs_plan plan;
    rungs_math math; /* the strictest setting that allows the kernel */
    double us;       /* of the whole batch; INFINITY if it could not run */
} timed_plan;

enum { MOST_TIMED_PLANS = 96 };
typedef struct timed_shape {
    rungs_problem problem; /* dense, and with no matrices */
    int count;
    timed_plan at[MOST_TIMED_PLANS]; /* the first is cuBLAS */
} timed_shape;

typedef struct timed_shapes {
    timed_shape *at;
    int count;
} timed_shapes;

/* Adds a shape with no plan but cuBLAS's. The pointer lasts until the next one is added. */
timed_shape *add_shape(timed_shapes *list, const rungs_problem *p);

/* The plan's place in the shape, which is a new one if it was not there; -1 if that is full. */
int add_timed_plan(timed_shape *s, const rungs_kernel *kernel, rungs_plan plan);

/* The quickest of the library's plans that the setting allows, or NULL. */
const timed_plan *quickest_plan(const timed_shape *s, rungs_math math);

rungs_math math_of_kernel(const rungs_kernel *kernel);

/* What the model gives for the whole batch, which some kernels take a product at a time. */
double modelled_us(const rungs_section *section, const double *values, const rungs_gpu *card,
                   const rungs_problem *p, const rungs_plan *plan);

/* The one plan of cuBLAS's model. */
rungs_plan plan_of_cublas(const rungs_gpu *card, const rungs_problem *p);

static inline const rungs_section *section_of_cublas(const rungs_tuning *tuning) {
    return &tuning->sections[tuning->count - 1];
}
