/* Each tiling has two plans: whole waves, and the last wave's k shared out among all the blocks. */
#include "cost/terms.h"
#include "cost/tiles.h"
#include "shaped/stream_k/plans.h"

#define VARIANT_CONSTANTS(X)                                                                       \
    RUNGS_TILE_VARIANT_CONSTANTS(X)                                                                \
    X(reduction_start_us, 9.8)                                                                     \
    X(reduction_us_per_partial, 1.1) /* of one tile */                                             \
    X(streaming, 1)                  /* a factor on the shared part's multiplying */
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

/* A block's work, when the grid has as many blocks as run at once. */
typedef struct work {
    double whole_tiles, steps_of_tile, shared_steps;
} work;

static work work_of_block(const rungs_query *q, const rungs_tiling *tile) {
    const double tiles = count_tiles(q->problem, tile->rows, tile->cols);
    const double blocks = (double)q->gpu->multiprocessors * tile->blocks_per_sm;
    const double steps = ceil_divide((double)q->problem->k, tile->block_k);
    return (work){floor(tiles / blocks), steps,
                  ceil_divide(left_over_of(tiles, blocks) * steps, blocks)};
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    const int first = plans->count;
    rungs_list_tilings(q, may_use_workspace, plans);
    for (int i = first, end = plans->count; may_use_workspace && i < end; i++) {
        rungs_plan plan = plans->at[i];
        const work w = work_of_block(q, rungs_tiling_at(q->model, plan.variant));
        if (w.shared_steps > 0) plan.slices = (int)ceil_divide(w.steps_of_tile, w.shared_steps);
        if (plan.slices > 1) add_plan(plans, plan);
    }
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    if (plan->slices == 1) return rungs_tiled_us(q, plan, shared, own);
    const variant_constants *v = own;
    const rungs_tiling *tile = rungs_tiling_at(q->model, plan->variant);
    const rungs_tile_cycles cycles = rungs_cycles_of_tile(q, tile, shared, own);
    const work w = work_of_block(q, tile);
    const double block =
        (w.whole_tiles + v->streaming * w.shared_steps / w.steps_of_tile) * cycles.multiplying +
        (w.whole_tiles + 1) * cycles.rest;
    return rungs_busiest_us(q, block * tile->blocks_per_sm, shared, own) + v->reduction_start_us +
           v->reduction_us_per_partial * w.steps_of_tile / w.shared_steps;
}

static const rungs_formula formula = {RUNGS_CONSTANTS(RUNGS_TILE_CONSTANTS),
                                      RUNGS_CONSTANTS(VARIANT_CONSTANTS), rungs_tiled_variant, list,
                                      us};

RUNGS_MODEL(stream_k) = {"stream-k",
                         &formula,
                         RUNGS_STREAM_K_TILINGS,
                         RUNGS_STREAM_K_VARIANTS,
                         sizeof(rungs_tiling),
                         .fuses_epilogue = true,
                         .takes_arrays = true};
RUNGS_ESTIMATE(stream_k)

RUNGS_MODEL(stream_k_fp32) = {"stream-k-fp32",
                              &formula,
                              &RUNGS_STREAM_K_FP32_TILING,
                              1,
                              sizeof(rungs_tiling),
                              .fp64_form = &rungs_model_stream_k,
                              .fuses_epilogue = true,
                              .takes_arrays = true};
RUNGS_ESTIMATE(stream_k_fp32)
