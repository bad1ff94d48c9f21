#include "api/passes.h"

rungs_epilogue rungs_effective_epilogue(const rungs_arguments *call) {
    rungs_epilogue e = call->epilogue;
    if (call->beta == 0.0f || e.c == call->c) e.c = NULL;
    if (e.c == NULL || call->batch == 1) e.stride_c = 0;
    if (e.bias == NULL || call->batch == 1) e.stride_bias = 0;
    return e;
}

/* A kernel finds C at a fixed distance from each output, and may read 16 bytes of it at once. */
static bool lies_as_output(const rungs_arguments *call) {
    return rungs_old_c_has_same_steps(call) &&
           (uintptr_t)call->epilogue.c % 16 == (uintptr_t)call->c % 16;
}

static rungs_arguments with_no_product(const rungs_arguments *call, rungs_epilogue epilogue) {
    rungs_arguments pass = *call;
    pass.k = 0;
    pass.beta = 1;
    pass.epilogue = epilogue;
    return pass;
}

void rungs_plan_passes(const rungs_arguments *call, bool fuses, rungs_passes *passes) {
    const rungs_epilogue *e = &call->epilogue;
    const bool copies = e->c != NULL && !(fuses && lies_as_output(call));
    passes->count = 0;
    if (copies)
        passes->at[passes->count++] =
            with_no_product(call, (rungs_epilogue){e->c, e->ldc, e->stride_c});

    rungs_arguments *product = &passes->at[passes->count++];
    *product = *call;
    if (copies) product->epilogue.c = NULL;
    if (fuses || !rungs_has_bias_or_activation(e)) return;

    passes->at[passes->count++] = with_no_product(call, product->epilogue);
    product->epilogue = (rungs_epilogue){0};
}
