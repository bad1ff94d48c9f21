/* Each block shape is a plan. This kernel has no split-K. */
#include "shaped/medium_k/plans.h"

#include "cost/terms.h"

#define CONSTANTS(X)                                                                               \
    X(start_us, 4)                                                                                 \
    X(step_cycles, 300) /* these two are for a block alone on its SM */                            \
    X(lone_slowdown, 1.23)                                                                         \
    X(store_cycles, 0.11) /* these three are for each output */                                    \
    X(unaligned_cycles, 0.09)                                                                      \
    X(beta_cycles, 0.24)                                                                           \
    X(filling_l2, 1) /* these two are factors on memory */                                         \
    X(partial_sectors, 1)                                                                          \
    X(lost_bytes_per_row, 71) /* memory is slower on short rows, */                                \
    X(long_k, 1024)           /* unless k is so short that neighbouring rows are close */
#define VARIANT_CONSTANTS(X)                                                                       \
    X(speed, RUNGS_TABLE_SPEED)                                                                    \
    X(start, 1) /* the rest are factors, on the times that they name */                            \
    X(storing, 1)                                                                                  \
    X(waiting, 1)                                                                                  \
    X(memory, 1.22)                                                                                \
    X(a_k_contiguous, 1) /* on multiplying */                                                      \
    X(b_k_contiguous, 1)
RUNGS_STRUCT(constants, CONSTANTS);
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

static const rungs_medium_block *block_at(const rungs_model *model, int variant) {
    return (const rungs_medium_block *)model->table + variant;
}

static rungs_variant variant(const rungs_model *model, int index) {
    const rungs_medium_block *b = block_at(model, index);
    return (rungs_variant){{b->rows, b->cols, b->block_k}, b->speed};
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    (void)may_use_workspace;
    for (int i = 0; i < q->model->variants; i++) {
        const rungs_medium_block *b = block_at(q->model, i);
        add_plan(plans, (rungs_plan){b->rows, b->cols, 1, 1, i});
    }
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const rungs_medium_block *b = block_at(q->model, plan->variant);

    const double k = (double)p->k, area = b->rows * b->cols;
    const double multiplying = area * ceil_divide(k, 8) * 8 / (gpu->fp32_fmas * v->speed) *
                               layout_factor(p, v->a_k_contiguous, v->b_k_contiguous);
    const double storing = area * v->storing *
                           (c->store_cycles + c->unaligned_cycles * is_unaligned(p->n) +
                            c->beta_cycles * (p->beta != 0.0f));

    const double blocks = ceil_divide(count_tiles(p, b->rows, b->cols), gpu->multiprocessors);
    const double waiting =
        maximum(1, blocks / b->blocks_per_sm) * v->waiting *
        (ceil_divide(k, b->block_k) * c->step_cycles + c->lone_slowdown * multiplying);

    const int wide = p->n > p->m ? b->cols : b->rows;
    const double row_bytes = 4.0 * (wide_is_k_contiguous(p) ? b->block_k : wide);
    const double slowdown = v->memory * factor_if(has_partial_sectors(p->n), c->partial_sectors) +
                            c->lost_bytes_per_row / row_bytes * minimum(1, k / c->long_k);
    return c->start_us * v->start +
           all_overlapped(cycles_to_us(gpu, blocks * (multiplying + storing)),
                          cycles_to_us(gpu, waiting),
                          rungs_cold_memory_us(p, gpu, c->filling_l2) * slowdown);
}

static const rungs_formula formula = {RUNGS_CONSTANTS(CONSTANTS),
                                      RUNGS_CONSTANTS(VARIANT_CONSTANTS), variant, list, us};

RUNGS_MODEL(medium_k) = {"medium-k",
                         &formula,
                         RUNGS_MEDIUM_BLOCKS,
                         RUNGS_MEDIUM_VARIANTS,
                         .fuses_epilogue = true,
                         .takes_arrays = true};

/* With a longer k it is no quicker than sliced on average. Calibration would see it win too seldom
 * to fit, and the few shapes that the model would give it can lose a fifth. */
enum { MOST_K = 1024 };

rungs_estimate rungs_estimate_medium_k(const rungs_problem *p, const rungs_gpu *gpu,
                                       bool may_use_workspace) {
    const rungs_estimate best = rungs_estimate_by(&rungs_model_medium_k, p, gpu, may_use_workspace);
    return (rungs_estimate){p->k <= MOST_K ? best.us : INFINITY, best.plan};
}
