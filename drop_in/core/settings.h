/* What the environment asks of the drop-in. */
#pragma once
#include <stdbool.h>

#include "rungs.h"

typedef struct settings {
    rungs_math math;                /* RUNGS_MATH */
    bool reports;                   /* RUNGS_REPORT */
    bool has_tuning;                /* RUNGS_TUNING, which librungs reads */
    bool forces_tf32, forbids_tf32; /* NVIDIA_TF32_OVERRIDE is 1, or 0 */
    bool pytorch_allows_tf32;       /* TORCH_ALLOW_TF32_CUBLAS_OVERRIDE */
    const char *shapes;             /* RUNGS_SHAPES, or NULL */
} settings;

/* Read once, at the first product, so a program may still set them as it starts. A value that
 * means nothing gets a warning, and the default. */
const settings *current_settings(void);

/* Whether cuBLAS may, once NVIDIA_TF32_OVERRIDE has had its say over what the program asked. */
bool may_use_tf32(bool is_asked);

/* Whether `rungs run` started this very process. */
bool is_first_process(void);
