/* Calling a kernel's own launcher, with a plan that the cost model might not give so small a
 * problem. */
#pragma once
#include "expect.h"
#include "pair_epilogue.h"
#include "rungs_kernel.h"

/* What the library would give a launcher, for a row-major pair. */
static inline rungs_problem problem_for_launcher(const product_pair *pair, rungs_plan plan) {
    const problem *p = &pair->problem;
    const host_matrix *a = &pair->host[MATRIX_A], *b = &pair->host[MATRIX_B],
                      *c = &pair->host[MATRIX_C];
    return (rungs_problem){p->transa,
                           p->transb,
                           p->size.m,
                           p->size.n,
                           p->size.k,
                           p->alpha,
                           p->beta,
                           pair->device[MATRIX_A],
                           pair->device[MATRIX_B],
                           pair->device[MATRIX_C],
                           a->ld,
                           b->ld,
                           c->ld,
                           p->routine == ROUTINE_BATCHED ? p->batch : 1,
                           a->stride,
                           b->stride,
                           c->stride,
                           plan};
}

/* For an epilogue that is IN_PLACE or APART. */
static inline rungs_problem with_epilogue(rungs_problem p, const pair_epilogue *e) {
    float *d = e->output.device[MATRIX_C];
    p.old_c_offset = (intptr_t)p.c - (intptr_t)d;
    p.c = d;
    p.bias = e->given.bias;
    p.stride_bias = e->given.stride_bias;
    p.activation = e->given.activation;
    return p;
}

/* Runs it to its end, with a workspace of NaNs. Returns how many outputs were recomputed. */
static inline int launch_plan(const rungs_kernel *kernel, rungs_problem given,
                              const rungs_gpu *on) {
    const size_t bytes = kernel->workspace_bytes != NULL ? kernel->workspace_bytes(&given, on) : 0;
    uint64_t count = 0;
    if (bytes > 0) {
        MUST(cudaMalloc(&given.workspace, bytes));
        MUST(cudaMemsetAsync(given.workspace, 0xff, bytes, NULL));
    }
    MUST(cudaMalloc((void **)&given.recomputed, sizeof count));
    MUST(cudaMemsetAsync(given.recomputed, 0, sizeof count, NULL));
    MUST(kernel->launch(&given, on, NULL));
    MUST(cudaMemcpyAsync(&count, given.recomputed, sizeof count, cudaMemcpyDeviceToHost, NULL));
    MUST(cudaStreamSynchronize(NULL));
    MUST(cudaFree(given.workspace));
    MUST(cudaFree(given.recomputed));
    return (int)count;
}

static inline int multiply_by_plan(const product_pair *pair, const rungs_kernel *kernel,
                                   rungs_plan plan, const rungs_gpu *on) {
    pair_upload(pair);
    return launch_plan(kernel, problem_for_launcher(pair, plan), on);
}
