/* Choosing the kernel and the plan for a problem, by their estimates (cost/). Needs no GPU. */
#pragma once
#include "cost/tuning.h"

typedef struct rungs_choice {
    const rungs_kernel *kernel;
    rungs_plan plan;
    double us;
    size_t workspace_bytes;
} rungs_choice;

/* A kernel that takes no batches is launched once for each product. NULL stands for cuBLAS. */
static inline rungs_problem rungs_as_launched(const rungs_kernel *kernel, const rungs_problem *p) {
    rungs_problem launched = *p;
    if (kernel != NULL && !kernel->takes_batches) launched.batch = 1;
    return launched;
}

/* What a call has had to rule out, after a failed allocation or launch. */
enum { RUNGS_MOST_REFUSALS = 16 };
typedef struct rungs_limits {
    size_t most_workspace_bytes;
    int refusals;
    const rungs_kernel *refused[RUNGS_MOST_REFUSALS]; /* CUDA would not launch these */
} rungs_limits;

extern const rungs_limits RUNGS_NO_LIMITS;

/* For an automatic kernel, gives the fastest that has an allowed math class, runs on the GPU and is
 * within the limits, or else the last resort. Any other kernel is returned with its plan, even if
 * that needs more workspace than the limit. */
rungs_choice rungs_choose(const rungs_kernel *requested, const rungs_problem *problem,
                          const rungs_gpu *gpu, const rungs_limits *limits);

/* The kernels that an automatic one chooses among, which do not depend on the problem. */
typedef struct rungs_candidates {
    const rungs_kernel *automatic;
    int count;
    struct rungs_candidate {
        const rungs_kernel *kernel;
        const rungs_model *model; /* or NULL */
    } at[RUNGS_MOST_SECTIONS];
} rungs_candidates;

/* Choosing takes microseconds, and programs repeat their shapes. So each handle has a
 * direct-mapped cache of choices for its GPU. All zeros is an empty cache. */
enum { RUNGS_CACHED_CHOICES = 64 };
typedef struct rungs_choice_cache {
    struct rungs_cached_choice {
        int64_t key[6];
        rungs_choice choice;
    } at[RUNGS_CACHED_CHOICES];
    rungs_candidates candidates[2]; /* of auto and of auto-fast */
} rungs_choice_cache;

/* What rungs_choose gives with no limits. */
rungs_choice rungs_choose_cached(rungs_choice_cache *cache, const rungs_kernel *requested,
                                 const rungs_problem *problem, const rungs_gpu *gpu);
