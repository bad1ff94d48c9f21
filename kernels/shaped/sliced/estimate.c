/* The plans are each block shape, with a few numbers of split-K slices. */
#include "shaped/sliced/plans.h"

#include "cost/terms.h"

#define CONSTANTS(X)                                                                               \
    X(start_us, 3.7)                                                                               \
    X(producers_us, 1.1)                                                                           \
    X(cluster_us, 1)                                                                               \
    X(reduction_start_us, 2.6)                                                                     \
    X(reduction_share_of_peak, 0.88)                                                               \
    X(reduction_us_per_slice, 0.0001)                                                              \
    X(bytes_per_cycle, 23) /* from L2 */                                                           \
    X(least_row_floats, 20)                                                                        \
    X(unaligned_loading, 0.73) /* these two are extra */                                           \
    X(unaligned_multiplying, 0.32)                                                                 \
    X(unaligned_start_cycles, 940)                                                                 \
    X(warp_cycles, 260)                                                                            \
    X(acc_cycles, 0.065)                                                                           \
    X(cluster_acc_cycles, 0.55)                                                                    \
    X(beta, 1)                 /* a factor on storing */                                           \
    X(padding_row_cycles, 1.1) /* when k is no multiple of 8 */                                    \
    X(barrier_cycles, 370)     /* a step, with no producers */                                     \
    X(busy_warps, 8)           /* fewer cannot keep an SM busy */                                  \
    X(last_round, 1)                                                                               \
    X(filling_l2, 1)          /* a factor on memory */                                             \
    X(partial_sectors, 1)     /* on loading, for each operand that has them */                     \
    X(cycles_per_reader, 35)  /* L2 serves the readers of the thin operand's lines in turn */      \
    X(lost_bytes_per_row, 26) /* memory is slower on short rows */
#define VARIANT_CONSTANTS(X)                                                                       \
    X(speed, RUNGS_TABLE_SPEED)                                                                    \
    X(start, 1) /* the rest are factors, on the times that they name */                            \
    X(loading, 1)                                                                                  \
    X(storing, 1)                                                                                  \
    X(alone, 1)                                                                                    \
    X(memory, 1)                                                                                   \
    X(wide_k_contiguous, 1) /* on multiplying and loading */                                       \
    X(thin_k_contiguous, 1)
RUNGS_STRUCT(constants, CONSTANTS);
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

/* A model's table. */
typedef struct block_table {
    const rungs_sliced_block *at;
    int most_cluster;
    bool pads_last_step; /* or else it multiplies only the groups of 8 k that exist */
} block_table;

/* More slices than would give each SM this many blocks never pay. */
enum { MOST_BLOCKS_IN_CLUSTERS = 8, MOST_BLOCKS_WITH_WORKSPACE = 4 };

static const rungs_sliced_block *block_at(const rungs_model *model, int variant) {
    return &((const block_table *)model->table)->at[variant];
}

static rungs_variant variant(const rungs_model *model, int index) {
    const rungs_sliced_block *b = block_at(model, index);
    return (rungs_variant){
        {b->wide, b->thin, b->warp_wide, b->warp_thin, b->warps_k, b->block_k, b->stages},
        b->speed};
}

/* Without clusters this is the only way to slice, so it then tries more numbers of slices. */
static void list_with_workspace(const rungs_query *q, rungs_plan plan, bool has_clusters,
                                rungs_plans *plans) {
    const rungs_problem *p = q->problem;
    const double slices_to_fill = q->gpu->multiprocessors / count_tiles(p, plan.rows, plan.cols);
    const int most_blocks = MOST_BLOCKS_WITH_WORKSPACE * (has_clusters ? 1 : 2);
    for (int blocks = 1; blocks <= most_blocks;
         blocks += has_clusters || blocks >= 4 ? blocks : 1) {
        const int slices = rungs_nonempty_slices(p->k, blocks * slices_to_fill);
        if (slices == plan.slices || !rungs_partials_fit(p, q->gpu, slices)) continue;
        plan.slices = slices;
        add_plan(plans, plan);
    }
}

static bool is_mostly_padding(const rungs_problem *p, const rungs_sliced_block *b) {
    return b->thin > 2 * (p->n > p->m ? p->m : p->n) + 8;
}

/* The plan with one slice. */
static rungs_plan whole_plan(const rungs_query *q, int variant) {
    const rungs_sliced_block *b = block_at(q->model, variant);
    const bool transposed = q->problem->n > q->problem->m;
    return (rungs_plan){transposed ? b->thin : b->wide, transposed ? b->wide : b->thin, 1, 1,
                        variant};
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const double most_cluster =
        minimum(((const block_table *)q->model->table)->most_cluster, gpu->most_cluster);
    for (int i = 0; i < q->model->variants; i++) {
        if (!wants_variant(plans, i) || is_mostly_padding(p, block_at(q->model, i))) continue;
        const rungs_plan whole = whole_plan(q, i);
        const double slices_to_fill = gpu->multiprocessors / count_tiles(p, whole.rows, whole.cols);
        add_plan(plans, whole);
        for (int slices = 2;
             slices <= minimum(most_cluster, MOST_BLOCKS_IN_CLUSTERS * slices_to_fill); slices++)
            if (rungs_nonempty_slices(p->k, slices) == slices)
                add_plan(plans, (rungs_plan){whole.rows, whole.cols, slices, slices, i});
        if (may_use_workspace) list_with_workspace(q, whole, most_cluster > 1, plans);
    }
}

/* What all of a variant's plans share, however they slice k. */
typedef struct variant_terms {
    const rungs_sliced_block *block;
    double tiles, k_stride, us_per_cycle;
    double multiplying_per_k, loading_per_k, storing; /* a block's cycles */
    double lack_of_warps;                             /* a factor on a block that is alone */
    double start_us, queueing_us, memory_us;
} variant_terms;

static variant_terms terms_of(const rungs_query *q, int variant, const constants *c,
                              const variant_constants *v) {
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const rungs_sliced_block *b = block_at(q->model, variant);
    const rungs_plan tile = whole_plan(q, variant);
    const double area = b->wide * b->thin, rows = b->wide + b->thin;
    const double warps = area * b->warps_k / (b->warp_wide * b->warp_thin);
    const double unaligned_rows = a_is_unaligned(p) * tile.rows + b_is_unaligned(p) * tile.cols;
    const double loaded_rows =
        maximum(minimum(tile.rows, p->m), p->transa ? c->least_row_floats : 0) +
        maximum(minimum(tile.cols, p->n), p->transb ? 0 : c->least_row_floats);
    const double layout = factor_if(wide_is_k_contiguous(p), v->wide_k_contiguous) *
                          factor_if(thin_is_k_contiguous(p), v->thin_k_contiguous);
    const double sectors = factor_if(has_partial_sectors(a_row_length(p)), c->partial_sectors) *
                           factor_if(has_partial_sectors(b_row_length(p)), c->partial_sectors);
    const double row_bytes = 4.0 * (wide_is_k_contiguous(p) ? b->block_k : b->wide);

    variant_terms t;
    t.block = b;
    t.tiles = count_tiles(p, tile.rows, tile.cols);
    t.k_stride =
        ((const block_table *)q->model->table)->pads_last_step ? b->block_k : 8 * b->warps_k;
    t.us_per_cycle = cycles_to_us(gpu, 1);
    t.multiplying_per_k = area / (gpu->fp32_fmas * v->speed) *
                          (1 + c->unaligned_multiplying * unaligned_rows / rows) * layout;
    t.loading_per_k = sizeof(float) * (loaded_rows + c->unaligned_loading * unaligned_rows) /
                      c->bytes_per_cycle * v->loading * layout * sectors;
    t.storing = (area * b->warps_k * c->acc_cycles + warps * c->warp_cycles) * v->storing *
                    factor_if(p->beta != 0.0f, c->beta) +
                (p->k % 8 != 0) * rows * c->padding_row_cycles;
    t.lack_of_warps = c->busy_warps / warps;
    t.start_us = (c->start_us + b->has_producers * c->producers_us) * v->start +
                 c->unaligned_start_cycles * unaligned_rows / rows * t.us_per_cycle;
    t.queueing_us =
        ceil_divide(maximum(p->m, p->n), b->wide) * c->cycles_per_reader * t.us_per_cycle;
    t.memory_us = rungs_cold_memory_us(p, gpu, c->filling_l2) * v->memory *
                  (1 + c->lost_bytes_per_row / row_bytes);
    return t;
}

static double reduction_us(const rungs_query *q, const rungs_plan *plan, const constants *c) {
    if (plan->slices == 1) return 0;
    if (plan->cluster > 1) return c->cluster_us;
    return c->reduction_start_us + plan->slices * c->reduction_us_per_slice +
           rungs_partials_us(q->problem, q->gpu, plan->slices) / c->reduction_share_of_peak;
}

static double plan_us(const rungs_query *q, const rungs_plan *plan, const constants *c,
                      const variant_constants *v, const variant_terms *t, double limit) {
    const rungs_problem *p = q->problem;
    const rungs_sliced_block *b = t->block;
    const double fixed_us = t->start_us + reduction_us(q, plan, c);
    if (fixed_us + t->memory_us > limit) return INFINITY;

    const double k = minimum((double)p->k, (double)rungs_slice_k(p->k, plan->slices));
    const double steps = ceil_divide(k, b->block_k);
    const double multiplying = ceil_divide(k, t->k_stride) * t->k_stride * t->multiplying_per_k;
    const double loading = k * t->loading_per_k;
    /* A block's cycles from start to end, once it is loaded. */
    const double alone =
        (multiplying * maximum(1, t->lack_of_warps) + t->storing * t->lack_of_warps +
         (b->has_producers ? 0 : steps * c->barrier_cycles)) *
            v->alone +
        (plan->cluster > 1 ? b->wide * b->thin * c->cluster_acc_cycles : 0);

    /* The busiest SM is held up by its blocks' work, or by how few it has at once. */
    const double blocks =
        ceil_divide(t->tiles * plan->slices, rungs_usable_sms(q->gpu, plan->cluster));
    const double at_once = minimum(blocks, b->blocks_per_sm);
    const double first_load_us = at_once * loading / steps * t->us_per_cycle; /* nothing hides it */
    const double computing = multiplying + t->storing;
    if (fixed_us + first_load_us +
            maximum(blocks * maximum(computing, loading), alone) * t->us_per_cycle >
        limit)
        return INFINITY;

    const double rounds = floor(blocks / at_once), left_over = blocks - rounds * at_once;
    /* A last round of few blocks takes longer than its share of a full one. */
    const double full = all_overlapped(at_once * computing, at_once * loading, alone);
    const double share = full * left_over / at_once;
    const double last =
        left_over > 0 ? all_overlapped(left_over * computing, left_over * loading, alone) : 0;
    const double busy = rounds * full + share + c->last_round * (last - share);
    return fixed_us + first_load_us +
           all_overlapped(busy * t->us_per_cycle, t->queueing_us, t->memory_us);
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    const variant_terms t = terms_of(q, plan->variant, shared, own);
    return plan_us(q, plan, shared, own, &t, INFINITY);
}

static void times(const rungs_query *q, const rungs_plans *plans, const void *shared,
                  const void *own, double limit, double *each) {
    const variant_terms t = terms_of(q, plans->at[0].variant, shared, own);
    for (int i = 0; i < plans->count; i++) {
        each[i] = plan_us(q, &plans->at[i], shared, own, &t, limit);
        limit = minimum(limit, each[i]);
    }
}

/* Slices never lessen the work. At best, they spread it evenly. */
static double least_us(const rungs_query *q, int variant, const void *shared, const void *own) {
    if (is_mostly_padding(q->problem, block_at(q->model, variant))) return INFINITY;
    const variant_terms t = terms_of(q, variant, shared, own);
    const double k = (double)q->problem->k,
                 each_us = t.tiles / q->gpu->multiprocessors * t.us_per_cycle;
    return t.start_us + all_overlapped(each_us * (k * t.multiplying_per_k + t.storing),
                                       each_us * k * t.loading_per_k, t.memory_us);
}

static const rungs_formula formula = {RUNGS_CONSTANTS(CONSTANTS),
                                      RUNGS_CONSTANTS(VARIANT_CONSTANTS),
                                      variant,
                                      list,
                                      us,
                                      least_us,
                                      times};

static const block_table FP64_BLOCKS = {RUNGS_SLICED_BLOCKS, RUNGS_MOST_CLUSTER};
RUNGS_MODEL(sliced) = {"sliced",
                       &formula,
                       &FP64_BLOCKS,
                       RUNGS_SLICED_VARIANTS,
                       .fuses_epilogue = true,
                       .takes_arrays = true};
RUNGS_ESTIMATE(sliced)

static const block_table FP32_BLOCKS = {RUNGS_SLICED_FP32_BLOCKS, 1, true};
RUNGS_MODEL(sliced_fp32) = {"sliced-fp32",
                            &formula,
                            &FP32_BLOCKS,
                            RUNGS_SLICED_FP32_VARIANTS,
                            .fp64_form = &rungs_model_sliced,
                            .fuses_epilogue = true,
                            .takes_arrays = true};
RUNGS_ESTIMATE(sliced_fp32)
