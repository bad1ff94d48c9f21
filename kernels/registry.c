#include "registry.h"

#include <stdio.h>
#include <string.h>

#include "kernel_list.h" /* RUNGS_KERNELS(X), which CMake writes from the files in ladder/ */
#include "last_error.h"

#define DECLARE(id) extern const rungs_kernel rungs_kernel_##id;
#define ADDRESS(id) &rungs_kernel_##id,
RUNGS_KERNELS(DECLARE)

const rungs_kernel rungs_auto = {
    "auto", "the best rung for the problem and the GPU, never less accurate than FP32", "fp32"};
const rungs_kernel rungs_auto_fast = {
    "auto-fast", "the best rung for the problem and the GPU, the split included", "split-fp16"};

static const rungs_kernel *const kernels[] = {RUNGS_KERNELS(ADDRESS) & rungs_auto,
                                              &rungs_auto_fast};
enum { KERNEL_COUNT = sizeof kernels / sizeof *kernels, RUNG_COUNT = KERNEL_COUNT - 2 };

static bool exists(int index) {
    return index >= 0 && index < KERNEL_COUNT;
}

const char *rungs_kernel_name(int index) {
    return exists(index) ? kernels[index]->name : NULL;
}

const char *rungs_kernel_idea(int index) {
    return exists(index) ? kernels[index]->idea : NULL;
}

const char *rungs_kernel_math(int index) {
    return exists(index) ? kernels[index]->math : NULL;
}

rungs_status rungs_find_kernel(const char *name, const rungs_kernel **kernel) {
    if (name == NULL) {
        *kernel = NULL;
        return RUNGS_SUCCESS;
    }
    char names[400] = "";
    for (int i = 0; i < KERNEL_COUNT; i++) {
        if (strcmp(kernels[i]->name, name) == 0) {
            *kernel = kernels[i];
            return RUNGS_SUCCESS;
        }
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? ", " : "", kernels[i]->name);
    }
    return rungs_fail(RUNGS_BAD_ARGUMENT, "name is \"%.60s\", but must be one of %s", name, names);
}

static const char *missing(const rungs_kernel *kernel, const rungs_gpu *gpu) {
    return kernel->missing ? kernel->missing(gpu) : NULL;
}

rungs_status rungs_check_gpu(const rungs_kernel *kernel, const rungs_gpu *gpu) {
    const char *need = missing(kernel, gpu);
    if (need == NULL) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_UNSUPPORTED, "%s needs %s, and this GPU runs code built for %d.%d",
                      kernel->name, need, gpu->capability / 10, gpu->capability % 10);
}

static bool keeps_promise(const rungs_kernel *rung, const rungs_kernel *automatic) {
    return strcmp(rung->math, automatic->math) == 0 || strcmp(rung->math, "fp32") == 0 ||
           strcmp(rung->math, "fp64-sum") == 0;
}

const rungs_kernel *rungs_choose_rung(const rungs_kernel *kernel, const rungs_problem *problem,
                                      const rungs_gpu *gpu, bool may_use_workspace) {
    if (!rungs_is_automatic(kernel)) return kernel;
    for (int i = RUNG_COUNT - 1; i > 0; i--) {
        const rungs_kernel *rung = kernels[i];
        if (keeps_promise(rung, kernel) && missing(rung, gpu) == NULL &&
            (rung->worthwhile == NULL || rung->worthwhile(problem, gpu)) &&
            (may_use_workspace || rungs_bytes_needed(rung, problem, gpu) == 0))
            return rung;
    }
    return kernels[0];
}
