/* A kernel's model: the plans that it has for a problem, and the time of each, from constants that
 * `sgemm-bench calibrate` fits. docs/adding-a-kernel.md says how to write one. */
#pragma once
#include "cost/cost.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A positive number. Tuning files hold it by name, so one that changes meaning needs a new name. */
typedef struct rungs_constant {
    const char *name;
    double guess; /* or RUNGS_TABLE_SPEED */
} rungs_constant;

#define RUNGS_TABLE_SPEED 0 /* the guess is the variant's `speed` */

typedef struct rungs_constants {
    const rungs_constant *at;
    int count;
} rungs_constants;

/* LIST(X) calls X(name, guess) for each constant. RUNGS_STRUCT makes a struct with a double for
 * each, and RUNGS_CONSTANTS the rungs_constants that describes it, in C. */
#define RUNGS_FIELD(name, guess) double name;
#define RUNGS_ENTRY(name, guess) {#name, guess},
#define RUNGS_ONE_MORE(name, guess) +1 /* NOLINT(bugprone-macro-parentheses) */
#define RUNGS_COUNT(LIST) (0 LIST(RUNGS_ONE_MORE))
#define RUNGS_STRUCT(type, LIST)                                                                   \
    typedef struct type {                                                                          \
        LIST(RUNGS_FIELD)                                                                          \
    } type /* NOLINT(bugprone-macro-parentheses) */
#define RUNGS_CONSTANTS(LIST) {(const rungs_constant[]){LIST(RUNGS_ENTRY)}, RUNGS_COUNT(LIST)}

/* A row of a kernel's table. Its sizes are its name in a tuning file, such as 128x64x16, so they
 * must differ from every other row's. They end at the first 0. */
enum { RUNGS_MOST_SIZES = 8 };
typedef struct rungs_variant {
    int sizes[RUNGS_MOST_SIZES];
    double speed; /* a guess, as a share of the peak */
} rungs_variant;

enum { RUNGS_MOST_PLANS = 320 };
typedef struct rungs_plans {
    int count;
    uint64_t unwanted; /* a bit for each variant whose plans are left out */
    rungs_plan at[RUNGS_MOST_PLANS];
} rungs_plans;

/* A formula's `list` may ask, to save the work of making plans that would be left out. */
static inline bool wants_variant(const rungs_plans *plans, int variant) {
    return (plans->unwanted >> variant & 1) == 0;
}

static inline void add_plan(rungs_plans *plans, rungs_plan plan) {
    if (wants_variant(plans, plan.variant) && plans->count < RUNGS_MOST_PLANS)
        plans->at[plans->count++] = plan;
}

struct rungs_model;

/* What a plan is timed for. */
typedef struct rungs_query {
    const struct rungs_model *model;
    const rungs_problem *problem;
    const rungs_gpu *gpu;
} rungs_query;

/* The constants and functions of a model. Kernels that differ only in their tables share one. */
typedef struct rungs_formula {
    rungs_constants shared, per_variant;
    rungs_variant (*variant)(const struct rungs_model *model, int index);
    /* Adds every plan that is worth trying and that the GPU can run. */
    void (*list)(const rungs_query *q, bool may_use_workspace, rungs_plans *plans);
    /* Finite and positive. It is given the structs of the shared constants and of the variant's. */
    double (*us)(const rungs_query *q, const rungs_plan *plan, const void *shared, const void *own);
    /* NULL, or a lower bound on `us` for all of a variant's plans, whatever the constants are. It
     * is INFINITY if there are none. The choice then skips the variants that cannot win. */
    double (*least_us)(const rungs_query *q, int variant, const void *shared, const void *own);
    /* NULL, or `us` for all of one variant's plans at once, so that they can share some work. It
     * needs `least_us`. A plan that is sure to take over `limit` may be given any time over that.
     */
    void (*times)(const rungs_query *q, const rungs_plans *plans, const void *shared,
                  const void *own, double limit, double *us);
} rungs_formula;

typedef struct rungs_model {
    const char *name; /* the kernel's */
    const rungs_formula *formula;
    const void *table; /* for the formula's functions to read */
    int variants;
    size_t row_bytes;                    /* for a formula that reads only the start of each row */
    const struct rungs_model *fp64_form; /* the same kernel with FP64 accumulators, or NULL */
    /* 0, or how many products a launch can take, if that is over RUNGS_MAX_BATCH. Its plan is still
     * chosen for a chunk, and it may use no workspace. */
    int most_batch;
    /* It stores C with device/fused_epilogue.cuh. Otherwise the epilogue is a pass of its own. */
    bool fuses_epilogue;
    bool takes_arrays; /* it finds a batch's matrices with device/batch.cuh */
} rungs_model;

/* Defines the model of RUNGS_KERNEL(id), under the name that the registry looks for. */
#define RUNGS_MODEL(id) RUNGS_EXTERN_C const rungs_model rungs_model_##id

/* A model's values are those of its shared constants, and then those of each variant's. */
enum { RUNGS_MOST_VALUES = 384, RUNGS_MOST_VARIANTS = 48 };

static inline int rungs_first_value(const rungs_model *model, int variant) {
    return model->formula->shared.count + variant * model->formula->per_variant.count;
}

static inline int rungs_value_count(const rungs_model *model) {
    return rungs_first_value(model, model->variants);
}

static inline double rungs_plan_us(const rungs_query *q, const rungs_plan *plan,
                                   const double *values) {
    return q->model->formula->us(q, plan, values,
                                 values + rungs_first_value(q->model, plan->variant));
}

void rungs_guess_values(const rungs_model *model, double *values);

/* The model's values in the GPU's tuning, or else its guesses, which are written to `room`. */
const double *rungs_values_of(const rungs_model *model, const rungs_gpu *gpu,
                              double room[RUNGS_MOST_VALUES]);

/* The quickest of the model's plans. */
rungs_estimate rungs_estimate_by(const rungs_model *model, const rungs_problem *p,
                                 const rungs_gpu *gpu, bool may_use_workspace);

/* For a model with lower bounds: false if they show that no plan is quicker than `us`. */
bool rungs_may_beat(const rungs_model *model, const rungs_problem *p, const rungs_gpu *gpu,
                    double us);

#ifdef __cplusplus
}

/* A descriptor's estimate, for a model that the same file defines. */
template <const rungs_model &MODEL>
rungs_estimate estimate_by(const rungs_problem *p, const rungs_gpu *gpu, bool may_use_workspace) {
    return rungs_estimate_by(&MODEL, p, gpu, may_use_workspace);
}
#else
/* Defines rungs_estimate_<id>, for a descriptor in another file. */
#define RUNGS_ESTIMATE(id)                                                                         \
    rungs_estimate rungs_estimate_##id(const rungs_problem *p, const rungs_gpu *gpu,               \
                                       bool may_use_workspace) {                                   \
        return rungs_estimate_by(&rungs_model_##id, p, gpu, may_use_workspace);                    \
    }
#endif
