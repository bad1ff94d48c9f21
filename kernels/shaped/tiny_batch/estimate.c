/* Each number of rows for a thread is a plan. More rows let a block take more products. */
#include "cost/terms.h"
#include "shaped/tiny_batch/plans.h"

/* Calibration times the kernel only on batches of products up to these sizes, so it is chosen for
 * no others. Past them, it reads its operands too often and hides too little latency. */
enum { MOST_SIDE = 2 * TINY_BATCH_TILE, MOST_K = 4 * TINY_BATCH_TILE };

#define CONSTANTS(X)                                                                               \
    X(latency_cycles, 1500) /* of a step */                                                        \
    X(latency_cycles_per_k, 15)                                                                    \
    X(step_cycles, 450)  /* this and the variants' cycles are for an SM with 128 FMAs a cycle */   \
    X(copy_cycles, 0.04) /* for each float of A and B */                                           \
    X(output_cycles, 0.05)                                                                         \
    X(beta, 2)          /* a factor on that */                                                     \
    X(filling_l2, 1.15) /* a factor on memory */
#define VARIANT_CONSTANTS(X)                                                                       \
    X(start_us, 4)                                                                                 \
    X(block_cycles, 200)                                                                           \
    X(multiplying, 1) /* these two are factors */                                                  \
    X(memory, 1)                                                                                   \
    X(lost_bytes_per_row, 1) /* of C, where a warp's stores are not contiguous */
RUNGS_STRUCT(constants, CONSTANTS);
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

static rungs_variant variant(const rungs_model *model, int index) {
    (void)model;
    return (rungs_variant){{1 << index, 1}};
}

static rungs_plan plan_of(const rungs_problem *p, int index) {
    return (rungs_plan){tiny_batch_at_most(p->m, TINY_BATCH_TILE),
                        tiny_batch_at_most(p->n, TINY_BATCH_TILE), 1, 1, index};
}

/* Those in which over half of a thread's rows exist. */
static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    (void)may_use_workspace;
    for (int i = 0; i < q->model->variants && 1 << i < 2 * q->problem->m; i++)
        add_plan(plans, plan_of(q->problem, i));
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const tiny_batch_block b = tiny_batch_block_for(p, plan->variant);
    const int thread_m = 1 << plan->variant, products = tiny_batch_at_most(p->batch, b.products);

    const double k = (double)p->k, steps = ceil_divide(k, b.block_k);
    const double warps = ceil_divide(products * b.threads_down * b.cols, 32);
    /* Shared memory sets the pace: it takes about a cycle for each float of B, or pair from A. */
    const double multiplying = warps * k * (1 + ceil_divide(thread_m, 2)) * v->multiplying;
    const double moving =
        products * ((b.rows + b.cols) * k * c->copy_cycles +
                    b.rows * b.cols * c->output_cycles * factor_if(p->beta != 0.0f, c->beta));
    const double tiles = ceil_divide(p->m, b.rows) * ceil_divide(p->n, b.cols);
    const double blocks =
        ceil_divide(tiles * ceil_divide(p->batch, b.products), gpu->multiprocessors);
    const double block =
        (v->block_cycles + steps * c->step_cycles + multiplying + moving) * 128 / gpu->fp32_fmas;
    const double waiting = maximum(1, blocks / TINY_BATCH_BLOCKS_PER_SM) *
                           (steps * c->latency_cycles + k * c->latency_cycles_per_k + block);

    const double memory_us = rungs_cold_memory_us(p, gpu, c->filling_l2) * v->memory *
                             factor_if(thread_m > 1, 1 + v->lost_bytes_per_row / (4 * b.cols));
    return v->start_us +
           all_overlapped(cycles_to_us(gpu, blocks * block), cycles_to_us(gpu, waiting), memory_us);
}

static const rungs_formula formula = {RUNGS_CONSTANTS(CONSTANTS),
                                      RUNGS_CONSTANTS(VARIANT_CONSTANTS), variant, list, us};

RUNGS_MODEL(tiny_batch) = {"tiny-batch",
                           &formula,
                           NULL,
                           TINY_BATCH_VARIANTS,
                           .most_batch = 1 << 30,
                           .fuses_epilogue = true,
                           .takes_arrays = true};

rungs_estimate rungs_estimate_tiny_batch(const rungs_problem *p, const rungs_gpu *gpu,
                                         bool may_use_workspace) {
    if (p->batch == 1 || p->m > MOST_SIDE || p->n > MOST_SIDE || p->k > MOST_K)
        return (rungs_estimate){INFINITY, plan_of(p, TINY_BATCH_VARIANTS - 1)};
    return rungs_estimate_by(&rungs_model_tiny_batch, p, gpu, may_use_workspace);
}
