/* A plan is a tiling of the product, and for split-fp16 a number of split-K slices. */
#include "split/estimate.h"

#include "cost/terms.h"

#define CONSTANTS(X)                                                                               \
    X(start_us, 9.9)                                                                               \
    X(packing_share_of_peak, 0.62)                                                                 \
    X(packing_cycles_per_k, 0.62)                                                                  \
    X(a_k_contiguous, 1) /* these three are factors on an operand's packing */                     \
    X(b_k_contiguous, 1)                                                                           \
    X(unaligned_packing, 1)                                                                        \
    X(partial_cycles, 0.06) /* for each output of a slice; these four are for split-K */           \
    X(reduction_us, 3.5)                                                                           \
    X(reduction_share_of_peak, 0.9)                                                                \
    X(reduction_cycles_per_slice, 600)
#define VARIANT_CONSTANTS(X)                                                                       \
    X(speed, RUNGS_TABLE_SPEED)                                                                    \
    X(store_cycles, 0.67) /* these two are for each output */                                      \
    X(beta_cycles, 0.73)                                                                           \
    X(unaligned_storing, 1) /* these two are factors */                                            \
    X(start, 1)                                                                                    \
    X(half_wave, 0.58)
RUNGS_STRUCT(constants, CONSTANTS);
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

typedef struct split_tiling {
    int rows, cols;
    double sms;             /* for each tile: 2 for a cluster, and 0.5 if an SM has two blocks */
    bool overlaps_epilogue; /* with the next tile's main loop */
    bool has_split_k;
    double speed; /* a guess, as a share of the tensor cores' peak */
} split_tiling;

enum { SHORTEST_SLICE = 256, MOST_SLICES = 1 << 16, MORE_HALF_WAVES = 6 };

static const split_tiling *tiling_at(const rungs_model *model, int variant) {
    return (const split_tiling *)model->table + variant;
}

static rungs_variant variant(const rungs_model *model, int index) {
    const split_tiling *t = tiling_at(model, index);
    return (rungs_variant){{t->rows, t->cols}, t->speed};
}

static double tiles_at_once(const split_tiling *t, const rungs_gpu *gpu) {
    return maximum(floor(gpu->multiprocessors / t->sms), 1);
}

/* Partial sums are floats, in whole half tiles. */
static double slice_bytes(const rungs_problem *p) {
    enum { ROWS = RUNGS_SPLIT_TILE, COLS = ROWS / 2 };
    return sizeof(float) * ROWS * COLS * count_tiles(p, ROWS, COLS);
}

static double operand_bytes(const rungs_problem *p) {
    return sizeof(float) * (double)(p->m + p->n) * (double)p->k;
}

/* The most slices whose partial sums take no more than this. They also keep the whole workspace
 * under 1.5 times the operands, as rungs.h promises, with a twentieth left for the guard. */
static double slices_within(const rungs_problem *p, double bytes) {
    const double rows = RUNGS_SPLIT_ATOM_ROWS, block_k = RUNGS_SPLIT_BLOCK_K;
    const double atoms =
        (ceil_divide(p->m, rows) + ceil_divide(p->n, rows)) * ceil_divide((double)p->k, block_k);
    const double packed = sizeof(float) * rows * block_k * atoms;
    const double slices = floor(minimum(bytes, 1.45 * operand_bytes(p) - packed) / slice_bytes(p));
    return maximum(minimum(slices, MOST_SLICES), 1);
}

/* A long k is cut for accuracy, since each slice is one chain of FP32 additions. Beyond that, more
 * slices are worth trying where they just fill a wave or half of one. */
static void list_slices(const rungs_query *q, int variant, rungs_plans *plans) {
    const rungs_problem *p = q->problem;
    const split_tiling *t = tiling_at(q->model, variant);
    const double k = (double)p->k, tiles = count_tiles(p, t->rows, t->cols);
    const double for_accuracy =
        p->k > RUNGS_SPLIT_LONGEST_SLICE ? slices_within(p, operand_bytes(p) / 8) : 1;
    const double for_speed =
        slices_within(p, (double)RUNGS_PARTIAL_BYTES_PER_SM * q->gpu->multiprocessors);
    const double least = minimum(ceil_divide(k, RUNGS_SPLIT_LONGEST_SLICE), for_accuracy);
    const double most = minimum(maximum(for_accuracy, for_speed), floor(k / SHORTEST_SLICE));
    const double half_wave = tiles_at_once(t, q->gpu) / 2;

    int listed = 0;
    for (int i = 0; i <= MORE_HALF_WAVES; i++) {
        const double half_waves = floor(least * tiles / half_wave) + i;
        const double wanted = maximum(minimum(floor(half_waves * half_wave / tiles), most), least);
        const int slices = rungs_nonempty_slices(p->k, wanted);
        if (slices > listed) add_plan(plans, (rungs_plan){.slices = slices, .variant = variant});
        listed = slices;
        if (wanted >= most) break;
    }
}

/* Every plan needs a workspace, and the choice sees that from its size. When it asks for a plan
 * with none, it gets the one that needs least. */
static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    for (int i = 0; i < q->model->variants; i++) {
        if (may_use_workspace && tiling_at(q->model, i)->has_split_k)
            list_slices(q, i, plans);
        else
            add_plan(plans, (rungs_plan){.variant = i});
    }
}

static double packing_us(const rungs_problem *p, const rungs_gpu *gpu, const constants *c) {
    const double k = (double)p->k;
    const double rows = p->m * factor_if(!p->transa, c->a_k_contiguous) *
                            factor_if(a_is_unaligned(p), c->unaligned_packing) +
                        p->n * factor_if(p->transb, c->b_k_contiguous) *
                            factor_if(b_is_unaligned(p), c->unaligned_packing);
    return overlapped(bytes_to_us(gpu, 8 * k * rows) / c->packing_share_of_peak,
                      cycles_to_us(gpu, k * c->packing_cycles_per_k));
}

/* It reads every slice, and writes C. A block reads its slices one after another. */
static double reduction_us(const rungs_problem *p, const rungs_gpu *gpu, int slices,
                           const constants *c) {
    const double bytes = slice_bytes(p) * (slices + 1 + (p->beta != 0.0f));
    return c->reduction_us + overlapped(bytes_to_us(gpu, bytes) / c->reduction_share_of_peak,
                                        cycles_to_us(gpu, slices * c->reduction_cycles_per_slice));
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const split_tiling *t = tiling_at(q->model, plan->variant);
    const int slices = plan->slices > 1 ? plan->slices : 1;
    const double k = (double)(slices > 1 ? rungs_slice_k(p->k, slices) : p->k);

    const double room = tiles_at_once(t, gpu);
    const double tiles = count_tiles(p, t->rows, t->cols) * slices,
                 left_over = left_over_of(tiles, room);
    /* In a last wave that is at most half full, tiles are cut in two, or have an SM each. */
    const double last_wave = 2 * left_over <= room ? v->half_wave : 1;
    const double waves = floor(tiles / room) + (left_over > 0) * last_wave;

    const double outputs = (double)t->rows * t->cols / t->sms;
    const double multiplying = outputs * k * RUNGS_SPLIT_FMAS / (gpu->tensor_fmas * v->speed);
    const double before_us = c->start_us * v->start + packing_us(p, gpu, c);
    if (slices > 1)
        return before_us + cycles_to_us(gpu, waves * (multiplying + outputs * c->partial_cycles)) +
               reduction_us(p, gpu, slices, c);

    const double storing = outputs * (v->store_cycles + v->beta_cycles * (p->beta != 0.0f)) *
                           factor_if(is_unaligned(p->n), v->unaligned_storing);
    const double wave =
        t->overlaps_epilogue ? overlapped(multiplying, storing) : multiplying + storing;
    return before_us + cycles_to_us(gpu, waves * wave);
}

static const rungs_formula formula = {RUNGS_CONSTANTS(CONSTANTS),
                                      RUNGS_CONSTANTS(VARIANT_CONSTANTS), variant, list, us};

static const split_tiling MMA_TILING = {128, 128, 0.5, false, false, 0.4};
RUNGS_MODEL(split_mma) = {"split-mma", &formula, &MMA_TILING, 1, .fuses_epilogue = true};
RUNGS_ESTIMATE(split_mma)

static const split_tiling WGMMA_TILING = {256, 128, 2, true, true, 0.857};
RUNGS_MODEL(split_fp16) = {"split-fp16", &formula, &WGMMA_TILING, 1, .fuses_epilogue = true};
RUNGS_ESTIMATE(split_fp16)
