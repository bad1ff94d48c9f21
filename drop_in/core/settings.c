#include "core/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static settings chosen;

static bool is_on(const char *name, const char *off, const char *on) {
    const char *value = getenv(name);
    if (value == NULL || value[0] == '\0' || strcasecmp(value, off) == 0) return false;
    if (strcasecmp(value, on) == 0) return true;
    fprintf(stderr, "rungs: %s is \"%.60s\", but must be %s or %s. Using %s\n", name, value, off,
            on, off);
    return false;
}

static bool has_value(const char *name, const char *wanted) {
    const char *value = getenv(name);
    return value != NULL && strcmp(value, wanted) == 0;
}

/* NULL if it is unset or empty. */
static const char *file_in(const char *name) {
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

/* The program may change its folder later. */
static const char *absolute_path(const char *path) {
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0), *whole = NULL;
    const int length =
        folder != NULL ? asprintf(&whole, "%s/%s", folder, path) : asprintf(&whole, "%s", path);
    free(folder);
    return length >= 0 ? whole : NULL;
}

static void read_environment(void) {
    chosen.math = is_on("RUNGS_MATH", "default", "fast") ? RUNGS_MATH_FAST : RUNGS_MATH_DEFAULT;
    chosen.reports = is_on("RUNGS_REPORT", "0", "1");
    chosen.has_tuning = file_in("RUNGS_TUNING") != NULL;
    chosen.forces_tf32 = has_value("NVIDIA_TF32_OVERRIDE", "1");
    chosen.forbids_tf32 = has_value("NVIDIA_TF32_OVERRIDE", "0");
    chosen.pytorch_allows_tf32 = has_value("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "1");
    const char *shapes = file_in("RUNGS_SHAPES");
    chosen.shapes = shapes != NULL ? absolute_path(shapes) : NULL;
}

bool may_use_tf32(bool is_asked) {
    const settings *given = current_settings();
    return !given->forbids_tf32 && (is_asked || given->forces_tf32);
}

bool is_first_process(void) {
    char id[32];
    snprintf(id, sizeof id, "%ld", (long)getpid());
    return has_value("RUNGS_FIRST_PROCESS", id);
}

const settings *current_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &chosen;
}
