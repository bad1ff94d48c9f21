#include "api/choice.h"

#include <math.h>
#include <string.h>

#include "api/registry.h"

const rungs_limits RUNGS_NO_LIMITS = {SIZE_MAX};

static rungs_choice plan_for(const rungs_kernel *kernel, const rungs_problem *problem,
                             const rungs_gpu *gpu, bool may_use_workspace) {
    rungs_problem launched = *problem;
    if (!kernel->takes_batches) launched.batch = 1;
    rungs_estimate estimate = {INFINITY};
    if (kernel->estimate != NULL) estimate = kernel->estimate(&launched, gpu, may_use_workspace);
    launched.plan = estimate.plan;
    return (rungs_choice){kernel, estimate.plan, estimate.us * problem->batch / launched.batch,
                          kernel->workspace_bytes != NULL ? kernel->workspace_bytes(&launched, gpu)
                                                          : 0};
}

static rungs_choice plan_within(const rungs_kernel *kernel, const rungs_problem *problem,
                                const rungs_gpu *gpu, const rungs_limits *limits) {
    const rungs_choice quickest = plan_for(kernel, problem, gpu, true);
    if (quickest.workspace_bytes <= limits->most_workspace_bytes) return quickest;
    return plan_for(kernel, problem, gpu, false);
}

static bool was_refused(const rungs_kernel *kernel, const rungs_limits *limits) {
    for (int i = 0; i < limits->refusals; i++)
        if (limits->refused[i] == kernel) return true;
    return false;
}

rungs_choice rungs_choose(const rungs_kernel *requested, const rungs_problem *problem,
                          const rungs_gpu *gpu, const rungs_limits *limits) {
    if (!rungs_is_automatic(requested)) return plan_within(requested, problem, gpu, limits);
    rungs_choice best = {rungs_last_resort(), .us = INFINITY};
    for (int i = 0; rungs_kernel_at(i) != NULL; i++) {
        const rungs_kernel *kernel = rungs_kernel_at(i);
        if (!rungs_may_choose(requested, kernel, gpu) || was_refused(kernel, limits)) continue;
        const rungs_choice one = plan_within(kernel, problem, gpu, limits);
        if (one.us < best.us && one.workspace_bytes <= limits->most_workspace_bytes) best = one;
    }
    return best;
}

rungs_choice rungs_choose_cached(rungs_choice_cache *cache, const rungs_kernel *requested,
                                 const rungs_problem *problem, const rungs_gpu *gpu) {
    const int64_t key[] = {
        (intptr_t)requested, problem->m,
        problem->n,          problem->k,
        problem->batch,      problem->transa + 2 * problem->transb + 4 * (problem->beta != 0.0f)};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof key / sizeof *key; i++)
        hash = (hash + (uint64_t)key[i]) * UINT64_C(0x9e3779b97f4a7c15);
    struct rungs_cached_choice *entry = &cache->at[(hash >> 56) % RUNGS_CACHED_CHOICES];
    _Static_assert(sizeof key == sizeof entry->key, "the cache holds the whole key");
    if (memcmp(entry->key, key, sizeof key) != 0) {
        memcpy(entry->key, key, sizeof key);
        entry->choice = rungs_choose(requested, problem, gpu, &RUNGS_NO_LIMITS);
    }
    return entry->choice;
}
