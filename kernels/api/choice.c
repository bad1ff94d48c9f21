#include "api/choice.h"

#include <math.h>
#include <string.h>

#include "api/registry.h"
#include "api/tunings.h"

const rungs_limits RUNGS_NO_LIMITS = {SIZE_MAX};

static rungs_choice plan_for(const rungs_kernel *kernel, const rungs_problem *problem,
                             const rungs_gpu *gpu, bool may_use_workspace) {
    rungs_problem launched = rungs_as_launched(kernel, problem);
    rungs_estimate estimate = {INFINITY};
    if (kernel->estimate != NULL) estimate = kernel->estimate(&launched, gpu, may_use_workspace);
    launched.plan = estimate.plan;
    return (rungs_choice){kernel, estimate.plan, estimate.us * problem->batch / launched.batch,
                          kernel->workspace_bytes != NULL ? kernel->workspace_bytes(&launched, gpu)
                                                          : 0};
}

static rungs_choice plan_within(const rungs_kernel *kernel, const rungs_problem *problem,
                                const rungs_gpu *gpu, const rungs_limits *limits) {
    const rungs_choice first = plan_for(kernel, problem, gpu, true);
    if (first.workspace_bytes <= limits->most_workspace_bytes) return first;
    return plan_for(kernel, problem, gpu, false);
}

static bool was_refused(const rungs_kernel *kernel, const rungs_limits *limits) {
    for (int i = 0; i < limits->refusals; i++)
        if (limits->refused[i] == kernel) return true;
    return false;
}

/* Only an H100, an H200 and a GH200 have fast FP64, and they are one chip. */
static bool has_same_chip(const rungs_tuning *tuning, const rungs_gpu *gpu) {
    return rungs_is_for_card(tuning, gpu) ||
           (gpu->fast_fp64 && gpu->capability == tuning->card.capability &&
            gpu->multiprocessors == tuning->card.multiprocessors &&
            gpu->shared_bytes == tuning->card.shared_bytes);
}

/* A built-in tuning's kernels are dominated only on its own chip, and beside all the others. */
static bool knows_dominated_kernels(const rungs_gpu *gpu) {
    const rungs_tuning *tuning = gpu->tuning;
    if (tuning == NULL || !tuning->is_built_in) return tuning != NULL;
    if (!has_same_chip(tuning, gpu)) return false;
    for (const rungs_section *s = tuning->sections; s < tuning->sections + tuning->count; s++)
        if (s->kernel != NULL && s->is_measured && !s->is_dominated &&
            !rungs_may_choose(&rungs_auto_fast, s->kernel, gpu))
            return false;
    return true;
}

static bool is_dominated(const rungs_kernel *kernel, const rungs_gpu *gpu) {
    const rungs_section *section = rungs_section_of(kernel, gpu);
    return section != NULL && section->is_dominated;
}

static bool is_allowed(const rungs_kernel *automatic, const rungs_kernel *kernel,
                       const rungs_gpu *gpu, const rungs_limits *limits) {
    return rungs_may_choose(automatic, kernel, gpu) && !was_refused(kernel, limits);
}

/* With fast FP64, a kernel's FP32 form is seldom much quicker, and is far less accurate. */
static bool yields_to_fp64(const rungs_model *model, const rungs_gpu *gpu,
                           const rungs_limits *limits) {
    if (!gpu->fast_fp64 || model == NULL || model->fp64_form == NULL) return false;
    for (int i = 0; rungs_kernel_at(i) != NULL; i++)
        if (rungs_model_at(i) == model->fp64_form)
            return is_allowed(&rungs_auto, rungs_kernel_at(i), gpu, limits);
    return false;
}

static bool has_bounds(const rungs_model *model) {
    return model != NULL && model->formula->least_us != NULL;
}

/* Those with lower bounds go last, where there is a quick time to hold them to. */
static rungs_candidates candidates_within(const rungs_kernel *automatic, const rungs_gpu *gpu,
                                          const rungs_limits *limits, bool skips_dominated) {
    rungs_candidates found = {automatic};
    for (int bounded = 0; bounded < 2; bounded++) {
        for (int i = 0; rungs_kernel_at(i) != NULL; i++) {
            const rungs_kernel *kernel = rungs_kernel_at(i);
            const rungs_model *model = rungs_model_at(i);
            if (has_bounds(model) == bounded && is_allowed(automatic, kernel, gpu, limits) &&
                !yields_to_fp64(model, gpu, limits) &&
                !(skips_dominated && is_dominated(kernel, gpu)))
                found.at[found.count++] = (struct rungs_candidate){kernel, model};
        }
    }
    return found;
}

/* Once something is ruled out, a dominated kernel may be the best that is left. */
static rungs_candidates first_candidates(const rungs_kernel *automatic, const rungs_gpu *gpu,
                                         const rungs_limits *limits) {
    const bool is_free = limits->refusals == 0 && limits->most_workspace_bytes == SIZE_MAX;
    return candidates_within(automatic, gpu, limits, is_free && knows_dominated_kernels(gpu));
}

static bool may_beat(const struct rungs_candidate *c, const rungs_problem *problem,
                     const rungs_gpu *gpu, double us) {
    const bool is_one_launch = c->kernel->takes_batches || problem->batch == 1;
    return !has_bounds(c->model) || !is_one_launch || rungs_may_beat(c->model, problem, gpu, us);
}

static rungs_choice quickest(const rungs_candidates *among, const rungs_problem *problem,
                             const rungs_gpu *gpu, const rungs_limits *limits) {
    rungs_choice best = {rungs_last_resort(problem), .us = INFINITY};
    for (const struct rungs_candidate *c = among->at; c < among->at + among->count; c++) {
        if (problem->c_array != NULL && !rungs_takes_arrays(c->kernel)) continue;
        if (!may_beat(c, problem, gpu, best.us)) continue;
        const rungs_choice one = plan_within(c->kernel, problem, gpu, limits);
        if (one.us < best.us && one.workspace_bytes <= limits->most_workspace_bytes) best = one;
    }
    return best;
}

static rungs_choice choose_among(const rungs_candidates *first, const rungs_problem *problem,
                                 const rungs_gpu *gpu, const rungs_limits *limits) {
    const rungs_choice best = quickest(first, problem, gpu, limits);
    if (isfinite(best.us)) return best;
    const rungs_candidates all = candidates_within(first->automatic, gpu, limits, false);
    return quickest(&all, problem, gpu, limits);
}

rungs_choice rungs_choose(const rungs_kernel *requested, const rungs_problem *problem,
                          const rungs_gpu *gpu, const rungs_limits *limits) {
    if (!rungs_is_automatic(requested)) return plan_within(requested, problem, gpu, limits);
    const rungs_candidates first = first_candidates(requested, gpu, limits);
    return choose_among(&first, problem, gpu, limits);
}

static rungs_choice choose_afresh(rungs_choice_cache *cache, const rungs_kernel *requested,
                                  const rungs_problem *problem, const rungs_gpu *gpu) {
    const rungs_limits *none = &RUNGS_NO_LIMITS;
    if (!rungs_is_automatic(requested)) return plan_within(requested, problem, gpu, none);
    rungs_candidates *first = &cache->candidates[requested == &rungs_auto_fast];
    if (first->automatic == NULL) *first = first_candidates(requested, gpu, none);
    return choose_among(first, problem, gpu, none);
}

rungs_choice rungs_choose_cached(rungs_choice_cache *cache, const rungs_kernel *requested,
                                 const rungs_problem *problem, const rungs_gpu *gpu) {
    const int flags = problem->transa + 2 * problem->transb + 4 * (problem->beta != 0.0f) +
                      8 * (problem->c_array != NULL);
    const int64_t key[] = {(intptr_t)requested, problem->m,     problem->n,
                           problem->k,          problem->batch, flags};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof key / sizeof *key; i++)
        hash = (hash + (uint64_t)key[i]) * UINT64_C(0x9e3779b97f4a7c15);
    struct rungs_cached_choice *entry = &cache->at[(hash >> 56) % RUNGS_CACHED_CHOICES];
    _Static_assert(sizeof key == sizeof entry->key, "the cache holds the whole key");
    if (memcmp(entry->key, key, sizeof key) != 0) {
        memcpy(entry->key, key, sizeof key);
        entry->choice = choose_afresh(cache, requested, problem, gpu);
    }
    return entry->choice;
}
