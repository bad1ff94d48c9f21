#include "api/registry.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "api/last_error.h"
#include "cost/tuning.h"
#include "kernel_list.h" /* CMake writes it from ladder/ and shaped/ */

/* A weak name is NULL if nothing defines it, as for a kernel that has no model. */
#define DECLARE(id)                                                                                \
    extern const rungs_kernel rungs_kernel_##id;                                                   \
    extern const rungs_model rungs_model_##id __attribute__((weak, visibility("hidden")));
#define MODEL(id) &rungs_model_##id,
#define ADDRESS(id) &rungs_kernel_##id,
RUNGS_LADDER(DECLARE)
RUNGS_SHAPED(DECLARE)

const rungs_kernel rungs_auto = {
    "auto", "the quickest kernel for the problem and the GPU, never less accurate than FP32",
    "fp32"};
const rungs_kernel rungs_auto_fast = {
    "auto-fast", "the quickest kernel for the problem and the GPU, the split included",
    "split-fp16"};

static const rungs_kernel *const kernels[] = {
    RUNGS_LADDER(ADDRESS) RUNGS_SHAPED(ADDRESS) & rungs_auto, &rungs_auto_fast};
enum { KERNEL_COUNT = sizeof kernels / sizeof *kernels };

const rungs_kernel *rungs_kernel_at(int index) {
    return index >= 0 && index < KERNEL_COUNT ? kernels[index] : NULL;
}

const rungs_model *rungs_model_at(int index) {
    static const rungs_model *const models[KERNEL_COUNT] = {RUNGS_LADDER(MODEL)
                                                                RUNGS_SHAPED(MODEL)};
    _Static_assert(sizeof kernels / sizeof *kernels <= RUNGS_MOST_SECTIONS,
                   "a tuning has room for every model");
    return index >= 0 && index < KERNEL_COUNT ? models[index] : NULL;
}

const rungs_model *rungs_model_of(const rungs_kernel *kernel) {
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (kernels[i] == kernel) return rungs_model_at(i);
    return NULL;
}

/* The first that runs on any GPU with no workspace. NULL in a build with no kernels for shapes. */
static const rungs_kernel *simplest_with_arrays(void) {
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (rungs_model_at(i) != NULL && rungs_model_at(i)->takes_arrays &&
            kernels[i]->missing == NULL && kernels[i]->workspace_bytes == NULL)
            return kernels[i];
    return NULL;
}

const rungs_kernel *rungs_last_resort(const rungs_problem *problem) {
    return problem->c_array != NULL ? simplest_with_arrays() : &rungs_kernel_register_blocked;
}

bool rungs_takes_arrays(const rungs_kernel *kernel) {
    if (rungs_is_automatic(kernel)) return simplest_with_arrays() != NULL;
    const rungs_model *model = rungs_model_of(kernel);
    return model != NULL && model->takes_arrays;
}

int rungs_ladder_size(void) {
    static const rungs_kernel *const ladder[] = {RUNGS_LADDER(ADDRESS)};
    return sizeof ladder / sizeof *ladder;
}

const char *rungs_kernel_name(int index) {
    return rungs_kernel_at(index) != NULL ? kernels[index]->name : NULL;
}

const char *rungs_kernel_idea(int index) {
    return rungs_kernel_at(index) != NULL ? kernels[index]->idea : NULL;
}

const char *rungs_kernel_math(int index) {
    return rungs_kernel_at(index) != NULL ? kernels[index]->math : NULL;
}

rungs_kind rungs_kernel_kind(int index) {
    if (rungs_kernel_at(index) == NULL) return RUNGS_KIND_NONE;
    if (rungs_is_automatic(kernels[index])) return RUNGS_KIND_AUTOMATIC;
    return index < rungs_ladder_size() ? RUNGS_KIND_RUNG : RUNGS_KIND_SHAPED;
}

static rungs_status unknown_kernel(const char *name) {
    char names[400] = "";
    for (int i = 0; i < KERNEL_COUNT; i++) {
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? ", " : "", kernels[i]->name);
    }
    return rungs_fail(RUNGS_BAD_ARGUMENT, "name is \"%.60s\", but must be one of %s", name, names);
}

rungs_status rungs_find_kernel(const char *name, const rungs_kernel **kernel) {
    if (name == NULL) {
        *kernel = NULL;
        return RUNGS_SUCCESS;
    }
    for (int i = 0; i < KERNEL_COUNT; i++) {
        if (strcmp(kernels[i]->name, name) == 0) {
            *kernel = kernels[i];
            return RUNGS_SUCCESS;
        }
    }
    return unknown_kernel(name);
}

const char *rungs_missing(const rungs_kernel *kernel, const rungs_gpu *gpu) {
    return kernel->missing != NULL ? kernel->missing(gpu) : NULL;
}

rungs_status rungs_check_gpu(const rungs_kernel *kernel, const rungs_gpu *gpu) {
    const char *need = rungs_missing(kernel, gpu);
    if (need == NULL) return RUNGS_SUCCESS;
    rungs_gpu larger = *gpu;
    larger.shared_bytes = INT_MAX;
    if (rungs_missing(kernel, &larger) == NULL)
        return rungs_fail(RUNGS_UNSUPPORTED, "%s needs %s, and this GPU allows %d KiB",
                          kernel->name, need, gpu->shared_bytes >> 10);
    return rungs_fail(RUNGS_UNSUPPORTED, "%s needs %s, and this GPU runs code built for %d.%d",
                      kernel->name, need, gpu->capability / 10, gpu->capability % 10);
}
