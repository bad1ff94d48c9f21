/* A user's compiled file, loaded into this process as a candidate. */
#pragma once
#include <limits.h>

#include "diagnosis/constraints.h"
#include "gpu/candidate.h"

/* What a file says of itself. It holds no pointers, so that it can be sent to another process. */
typedef struct declaration {
    char source[PATH_MAX], math[16];
    constraints constraints;
    bool takes_stream;
} declaration;

typedef struct loaded_kernel {
    declaration declared;
    plugin_info plugin;
    const struct rungs_kernel *descriptor; /* NULL for a plain launcher */
    const struct interpreter *interpreter; /* NULL unless the library is the interpreter's */
    candidate candidate;                   /* it points here, so this must not move */
} loaded_kernel;

/* scripts/compile makes two libraries of a file: NAME.so for the GPU, and this beside it. */
#define INTERPRETER_ENDING ".cpu.so"
bool is_for_interpreter(const char *library);

/* Runs the file's static constructors, but needs no GPU. It is never unloaded. */
bool load_kernel(const char *library, loaded_kernel *k, message *why);

/* It includes the extension, so that it never has the name of one of the suite's kernels. */
const char *file_name(const declaration *d);

/* A launcher that takes no stream works on the default one, so everything else must too. */
void share_stream(gpu *g, const loaded_kernel *k);

/* Of its latest call. */
launch_log launches_of(const loaded_kernel *k);
