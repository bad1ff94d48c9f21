/* One call of a user's launcher or descriptor: the interpreter's side of interpreter.h. */
#include <stdlib.h>
#include <string.h>

#include "ptx/engine/counters.h"
#include "ptx/engine/trace.h"
#include "ptx/runtime/registry.h"
#include "ptx/runtime/runtime.h"

static const rungs_gpu gpu = {.capability = 80,
                              .multiprocessors = SM_COUNT,
                              .l2_bytes = L2_BYTES,
                              .gigahertz = 1.41,
                              .memory_gigabytes_a_second = 1555,
                              .most_cluster = 1,
                              .shared_bytes = OPTIN_SHARED_BYTES,
                              .fp32_fmas = 64,
                              .tensor_fmas = 1024,
                              .name = "CPU interpreter"};

/* The kernel works on the host's matrices themselves, at device addresses that never change. */
static float *lend(const host_operands *h, matrix_role role) {
    static array *arrays[MATRIX_ROLES];
    static uint64_t aligned[MATRIX_ROLES];
    const matrix *x = &h->at[role];
    if (arrays[role] == NULL) {
        arrays[role] = new_global_array((const char[]){"ABC"[role], '\0'});
        aligned[role] = arrays[role]->address;
    }
    array *a = arrays[role];
    a->address = aligned[role] + h->problem.offset * sizeof(float);
    a->data = (char *)x->data;
    a->ld = x->stored.ld;
    a->bytes = ((x->stored.outer_size - 1) * a->ld + x->stored.inner_size) * (int64_t)sizeof(float);
    a->band_bytes = BAND_FLOATS * (int64_t)sizeof(float);
    a->is_input = role != MATRIX_C;
    return pointer_to(a, 0);
}

static cudaError_t call_descriptor(const rungs_kernel *descriptor, rungs_problem p,
                                   cudaStream_t stream) {
    if (descriptor->estimate != NULL) p.plan = descriptor->estimate(&p, &gpu, true).plan;
    const size_t bytes =
        descriptor->workspace_bytes != NULL ? descriptor->workspace_bytes(&p, &gpu) : 0;
    const array *workspace = bytes > 0 ? allocate_global("the workspace", bytes) : NULL;
    if (sticky_error() != cudaSuccess) return sticky_error();
    if (workspace != NULL) p.workspace = pointer_to(workspace, 0);
    const cudaError_t error = descriptor->launch(&p, &gpu, stream);
    cudaFreeAsync(p.workspace, stream);
    return error;
}

static void begin_call(call_settings settings) {
    current_call = (call_state){settings, seconds_now() + settings.time_limit};
    cudaGetLastError();
    trace_begin();
    for (registered_kernel *k = registered_kernels; k != NULL; k = k->next) {
        if (k->was_launched)
            memset(k->kernel.counts, 0, k->kernel.program.length * sizeof *k->kernel.counts);
        k->was_launched = false;
    }
}

static cudaError_t call_file(plugin_launcher *launcher, bool takes_stream,
                             const rungs_kernel *descriptor, const host_operands *h,
                             call_settings settings) {
    const problem *p = &h->problem;
    float *a = lend(h, MATRIX_A), *b = lend(h, MATRIX_B), *c = lend(h, MATRIX_C);
    cudaStream_t stream = takes_stream ? callers_stream() : NULL;
    begin_call(settings);
    begin_stream_order(stream);
    const cudaError_t error =
        descriptor == NULL
            ? launcher(p->size.m, p->size.n, p->size.k, p->alpha, a, b, p->beta, c, stream)
            : call_descriptor(descriptor,
                              (rungs_problem){p->transa, p->transb, p->size.m, p->size.n, p->size.k,
                                              p->alpha, p->beta, a, b, c, h->at[MATRIX_A].stored.ld,
                                              h->at[MATRIX_B].stored.ld, h->at[MATRIX_C].stored.ld,
                                              .batch = 1},
                              stream);
    end_stream_order();
    return error;
}

static void read_profile(profile *p) {
    *p = (profile){.instructions = current_call.instructions,
                   .async_copies = current_call.async_copies,
                   .matrix_instructions = current_call.matrix_instructions};
    kernel *launched = NULL;
    int count = 0;
    for (const registered_kernel *k = registered_kernels; k != NULL; k = k->next) {
        if (!k->was_launched) continue;
        APPEND(launched, count, k->kernel);
        if (k->resources.spill_bytes <= p->spill_bytes) continue;
        p->spill_bytes = k->resources.spill_bytes;
        p->spilling_registers = k->resources.registers;
        p->most_threads = k->kernel.program.most_threads;
        p->least_blocks = k->kernel.program.least_blocks;
    }
    gather_profile(launched, count, p);
    free(launched);
}

__attribute__((visibility("default"))) const interpreter rungs_own_interpreter_3 = {
    &gpu,         &was_asked_capability, call_file,     &current_call.found,
    read_profile, trace_uninitialised,   trace_products};
