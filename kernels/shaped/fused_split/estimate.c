/* The plans are each block shape, with a few numbers of split-K slices. */
#include "shaped/fused_split/plans.h"

#include "cost/terms.h"
#include "split/estimate.h"

#define CONSTANTS(X)                                                                               \
    X(start_us, 9)                                                                                 \
    X(cluster_us, 1.5)                                                                             \
    X(reduction_start_us, 2.6)                                                                     \
    X(reduction_share_of_peak, 0.6)                                                                \
    X(store_cycles, 0.12) /* these two are for each output */                                      \
    X(beta_cycles, 0.15)                                                                           \
    X(unaligned_storing, 1.5) /* the rest are factors */                                           \
    X(transposed_storing, 1)                                                                       \
    X(unaligned_wide, 1.1)                                                                         \
    X(unaligned_thin, 1.1)                                                                         \
    X(unaligned_memory, 1.1)                                                                       \
    X(filling_l2, 1.2)
#define VARIANT_CONSTANTS(X)                                                                       \
    X(speed, RUNGS_TABLE_SPEED)                                                                    \
    X(start, 1) /* the rest are factors, on the times that they name */                            \
    X(storing, 1)                                                                                  \
    X(memory, 1)                                                                                   \
    X(wide_k_contiguous, 1) /* on multiplying */                                                   \
    X(thin_k_contiguous, 1)
RUNGS_STRUCT(constants, CONSTANTS);
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

static rungs_variant variant(const rungs_model *model, int index) {
    (void)model;
    const rungs_fused_block *b = &RUNGS_FUSED_BLOCKS[index];
    return (rungs_variant){{RUNGS_FUSED_WIDE, b->thin}, b->speed};
}

static rungs_plan whole_plan(const rungs_problem *p, int variant) {
    const int thin = RUNGS_FUSED_BLOCKS[variant].thin;
    return p->n > p->m ? (rungs_plan){thin, RUNGS_FUSED_WIDE, 1, 1, variant}
                       : (rungs_plan){RUNGS_FUSED_WIDE, thin, 1, 1, variant};
}

static double count_steps(const rungs_problem *p) {
    return ceil_divide((double)p->k, RUNGS_FUSED_BLOCK_K);
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const double steps = count_steps(p);
    const int most_cluster = (int)minimum(minimum(RUNGS_MOST_CLUSTER, gpu->most_cluster), steps);
    const int fewest =
        (int)minimum(ceil_divide((double)p->k, RUNGS_SPLIT_LONGEST_SLICE), most_cluster);
    for (int i = 0; i < RUNGS_FUSED_VARIANTS; i++) {
        if (!wants_variant(plans, i)) continue;
        rungs_plan plan = whole_plan(p, i);
        const double slices_to_fill = gpu->multiprocessors / count_tiles(p, plan.rows, plan.cols);
        const double most = minimum(most_cluster, maximum(2 * slices_to_fill, fewest));
        for (int slices = fewest; slices <= most; slices++)
            add_plan(plans, (rungs_plan){plan.rows, plan.cols, slices, slices, i});

        plan.slices = (int)minimum(slices_to_fill, steps);
        if (may_use_workspace && plan.slices > 2 && plan.slices >= fewest &&
            rungs_partials_fit(p, gpu, plan.slices))
            add_plan(plans, plan);
    }
}

/* An SM's cycles for one step of a tile. */
static double step_cycles(const rungs_query *q, int variant, const constants *c,
                          const variant_constants *v) {
    const rungs_problem *p = q->problem;
    const bool transposed = p->n > p->m;
    const double fmas = (double)RUNGS_FUSED_WIDE * RUNGS_FUSED_BLOCKS[variant].thin *
                        RUNGS_FUSED_BLOCK_K * RUNGS_SPLIT_FMAS;
    return fmas / (q->gpu->tensor_fmas * v->speed) *
           factor_if(wide_is_k_contiguous(p), v->wide_k_contiguous) *
           factor_if(thin_is_k_contiguous(p), v->thin_k_contiguous) *
           factor_if(a_is_unaligned(p), transposed ? c->unaligned_thin : c->unaligned_wide) *
           factor_if(b_is_unaligned(p), transposed ? c->unaligned_wide : c->unaligned_thin);
}

static double memory_us(const rungs_query *q, const constants *c, const variant_constants *v) {
    const rungs_problem *p = q->problem;
    return rungs_cold_memory_us(p, q->gpu, c->filling_l2) * v->memory *
           factor_if(p->n > p->m ? b_is_unaligned(p) : a_is_unaligned(p), c->unaligned_memory);
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;

    const double waves = ceil_divide(count_tiles(p, plan->rows, plan->cols) * plan->slices,
                                     rungs_usable_sms(gpu, plan->cluster));
    const double multiplying =
        ceil_divide(count_steps(p), plan->slices) * step_cycles(q, plan->variant, c, v);
    const double storing = plan->rows * plan->cols * v->storing *
                           (c->store_cycles + c->beta_cycles * (p->beta != 0.0f)) *
                           factor_if(has_partial_sectors(p->n), c->unaligned_storing) *
                           factor_if(p->n > p->m, c->transposed_storing);
    const double start_us = c->start_us * v->start;
    const double product_us =
        overlapped(cycles_to_us(gpu, waves * (multiplying + storing)), memory_us(q, c, v));
    if (plan->slices == 1) return start_us + product_us;
    /* A cluster's blocks are not persistent, so each wave starts afresh. */
    if (plan->cluster > 1) return start_us * (1 + waves) / 2 + c->cluster_us * waves + product_us;
    return start_us + product_us + c->reduction_start_us +
           rungs_partials_us(p, gpu, plan->slices) / c->reduction_share_of_peak;
}

/* If the SMs shared the steps evenly, and storing were free. */
static double least_us(const rungs_query *q, int variant, const void *shared, const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_plan plan = whole_plan(q->problem, variant);
    const double steps = count_tiles(q->problem, plan.rows, plan.cols) * count_steps(q->problem) /
                         q->gpu->multiprocessors;
    const double cycles = maximum(steps, 1) * step_cycles(q, variant, c, v);
    return c->start_us * v->start + maximum(cycles_to_us(q->gpu, cycles), memory_us(q, c, v));
}

static const rungs_formula formula = {
    RUNGS_CONSTANTS(CONSTANTS), RUNGS_CONSTANTS(VARIANT_CONSTANTS), variant, list, us, least_us};

RUNGS_MODEL(fused_split) = {
    "fused-split",       &formula, NULL, RUNGS_FUSED_VARIANTS, .fuses_epilogue = true,
    .takes_arrays = true};
RUNGS_ESTIMATE(fused_split)
