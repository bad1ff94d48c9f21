/* This kernel has one plan. */
#include "cost/terms.h"
#include "shaped/short_k/plans.h"

#define CONSTANTS(X)                                                                               \
    X(start_us, 3.9)                                                                               \
    X(latency_cycles, 1900) /* of a step */                                                        \
    X(beta_steps, 0.5)      /* of that latency */                                                  \
    X(block_cycles, 190)    /* these three are for an SM with 128 FMAs a cycle */                  \
    X(step_cycles, 590)                                                                            \
    X(cycles_per_k, 29)                                                                            \
    X(a_k_contiguous, 1) /* the rest are factors */                                                \
    X(b_k_contiguous, 1)                                                                           \
    X(memory, 1)                                                                                   \
    X(filling_l2, 1)                                                                               \
    X(unaligned_memory, 1)
RUNGS_STRUCT(constants, CONSTANTS);

static rungs_variant variant(const rungs_model *model, int index) {
    (void)model, (void)index;
    return (rungs_variant){{SHORT_K_BLOCK_M, SHORT_K_BLOCK_N, SHORT_K_BLOCK_K}};
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    (void)q, (void)may_use_workspace;
    add_plan(plans, (rungs_plan){SHORT_K_BLOCK_M, SHORT_K_BLOCK_N, 1, 1});
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    (void)own;
    const constants *c = shared;
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const double k = (double)p->k, steps = ceil_divide(k, SHORT_K_BLOCK_K);
    const double blocks = ceil_divide(count_tiles(p, plan->rows, plan->cols), gpu->multiprocessors);
    const double step = c->step_cycles * layout_factor(p, c->a_k_contiguous, c->b_k_contiguous);
    const double busy =
        blocks * (c->block_cycles + steps * step + k * c->cycles_per_k) * 128 / gpu->fp32_fmas;
    const double waiting = maximum(1, blocks / SHORT_K_BLOCKS_PER_SM) *
                           (steps + c->beta_steps * (p->beta != 0.0f)) * c->latency_cycles;
    const double memory_us = rungs_cold_memory_us(p, gpu, c->filling_l2) * c->memory *
                             factor_if(is_unaligned(p->n), c->unaligned_memory);
    return c->start_us +
           all_overlapped(cycles_to_us(gpu, busy), cycles_to_us(gpu, waiting), memory_us);
}

static const rungs_formula formula = {RUNGS_CONSTANTS(CONSTANTS), {NULL}, variant, list, us};

RUNGS_MODEL(short_k) = {"short-k", &formula, NULL, 1, .fuses_epilogue = true, .takes_arrays = true};
RUNGS_ESTIMATE(short_k)
