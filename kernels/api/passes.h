/* Dividing a call with an epilogue into the passes over its output. Needs no GPU. */
#pragma once
#include "api/arguments.h"

/* Each is a row-major call, and those that have no product are for the kernel in scale.h. */
typedef struct rungs_passes {
    int count;
    rungs_arguments at[3];
} rungs_passes;

/* The epilogue of a valid call, with 0 for any part that has no effect. */
rungs_epilogue rungs_effective_epilogue(const rungs_arguments *call);

static inline bool rungs_has_bias_or_activation(const rungs_epilogue *epilogue) {
    return epilogue->bias != NULL || epilogue->activation != RUNGS_ACTIVATION_NONE;
}

/* One pass, if the kernel fuses the epilogue and C lies as the output does. Otherwise C may be
 * copied to the output first, and the bias and activation applied last. */
void rungs_plan_passes(const rungs_arguments *call, bool fuses, rungs_passes *passes);
