/* The plans are each width of a row of threads, with a few numbers of split-K slices. */
#include "cost/terms.h"
#include "shaped/matrix_vector/plans.h"

enum { MOST_LANE_BITS = 8, MOST_BLOCKS = 8 }; /* the blocks are for each SM */
_Static_assert(1 << MOST_LANE_BITS == MATRIX_VECTOR_THREADS, "a row may be the whole block");

#define CONSTANTS(X)                                                                               \
    X(start_us, 4.1)                                                                               \
    X(next_vector_us, 1)                                                                           \
    X(latency_cycles, 1800)                                                                        \
    X(blocks_per_sm, 3)                                                                            \
    X(block_cycles, 750)                                                                           \
    X(load_cycles, 70)                                                                             \
    X(bytes_per_cycle, 170)                                                                        \
    X(lost_in_l2, 81) /* these two are bytes for each row read */                                  \
    X(lost_in_memory, 8.1)                                                                         \
    X(reduction_start_us, 2.6)                                                                     \
    X(reduction_share_of_peak, 0.88)                                                               \
    X(reduction_us_per_slice, 0.0001)                                                              \
    X(filling_l2, 1) /* these two are factors on memory */                                         \
    X(unaligned_memory, 1)
/* Factors, on the times that they name. */
#define VARIANT_CONSTANTS(X)                                                                       \
    X(start, 1)                                                                                    \
    X(busy, 1)                                                                                     \
    X(waiting, 1)                                                                                  \
    X(memory, 1)                                                                                   \
    X(k_contiguous_start, 1)                                                                       \
    X(k_contiguous_busy, 1)                                                                        \
    X(k_contiguous_waiting, 1)                                                                     \
    X(k_contiguous_memory, 1)
RUNGS_STRUCT(constants, CONSTANTS);
RUNGS_STRUCT(variant_constants, VARIANT_CONSTANTS);

/* What a block of matrix-vector covers with one load from each thread. */
typedef struct footprint {
    double outputs, k, row_bytes, loads_in_flight;
} footprint;

static int64_t contiguous_length(const rungs_problem *p) {
    return wide_is_k_contiguous(p) ? p->k : p->n > p->m ? p->n : p->m;
}

static footprint footprint_of(const rungs_problem *p, int lane_bits) {
    const bool along_k = wide_is_k_contiguous(p);
    const int vector = is_unaligned(contiguous_length(p)) ? 1 : 4;
    const double cols = vector << lane_bits, rows = MATRIX_VECTOR_THREADS >> lane_bits;
    return (footprint){along_k ? rows : cols, along_k ? cols : rows, sizeof(float) * cols,
                       along_k && vector == 4 ? MATRIX_VECTOR_LOADS : 2 * MATRIX_VECTOR_LOADS};
}

static rungs_variant variant(const rungs_model *model, int lane_bits) {
    (void)model;
    return (rungs_variant){{MATRIX_VECTOR_THREADS >> lane_bits, 1 << lane_bits}};
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    const rungs_problem *p = q->problem;
    const double row_bytes = 4 * (double)contiguous_length(p);
    for (int lane_bits = 0; lane_bits <= MOST_LANE_BITS; lane_bits++) {
        const footprint r = footprint_of(p, lane_bits);
        /* A row of threads should read whole sectors of a long row, and not far overshoot any. */
        if (r.row_bytes < fmin(32, row_bytes / 8) || r.row_bytes > 4 * row_bytes) continue;
        const double slices_to_fill =
            q->gpu->multiprocessors / (ceil_divide(fmax(p->m, p->n), r.outputs) * p->batch);
        rungs_plan plan = {.slices = 1, .cluster = 1, .variant = lane_bits};
        add_plan(plans, plan);
        for (int blocks = 1; may_use_workspace && blocks <= MOST_BLOCKS; blocks *= 2) {
            const int slices = rungs_nonempty_slices(p->k, blocks * slices_to_fill);
            if (slices == plan.slices || !rungs_partials_fit(p, q->gpu, slices)) continue;
            plan.slices = slices;
            add_plan(plans, plan);
        }
    }
}

static double us(const rungs_query *q, const rungs_plan *plan, const void *shared,
                 const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_problem *p = q->problem;
    const rungs_gpu *gpu = q->gpu;
    const footprint r = footprint_of(p, plan->variant);
    const bool along_k = wide_is_k_contiguous(p);
    const int slices = plan->slices;

    const double outputs = fmax(p->m, p->n), vectors = fmin(p->m, p->n);
    const double k = fmin((double)p->k, (double)rungs_slice_k(p->k, slices));
    const double rounds = ceil_divide(k, r.k * r.loads_in_flight);
    const double blocks =
        ceil_divide(ceil_divide(outputs, r.outputs) * slices * p->batch, gpu->multiprocessors);
    const double bytes =
        sizeof(float) * k * fmin(r.outputs, outputs) * (1 + c->lost_in_l2 / r.row_bytes);
    const double busy = blocks * (along_k ? v->k_contiguous_busy : v->busy) *
                        (c->block_cycles + rounds * r.loads_in_flight * c->load_cycles +
                         bytes / c->bytes_per_cycle);
    const double waiting = fmax(1, blocks / c->blocks_per_sm) * rounds * c->latency_cycles *
                           (along_k ? v->k_contiguous_waiting : v->waiting);
    const double memory_us = rungs_cold_memory_us(p, gpu, c->filling_l2) *
                             (1 + c->lost_in_memory / r.row_bytes) *
                             (along_k ? v->k_contiguous_memory : v->memory) *
                             factor_if(is_unaligned(contiguous_length(p)), c->unaligned_memory);
    const double reduction_us = c->reduction_start_us + slices * c->reduction_us_per_slice +
                                rungs_partials_us(p, gpu, slices) / c->reduction_share_of_peak;
    return c->start_us * (along_k ? v->k_contiguous_start : v->start) +
           (vectors - 1) * c->next_vector_us +
           vectors * overlapped(cycles_to_us(gpu, overlapped(busy, waiting)), memory_us) +
           (slices > 1 ? reduction_us : 0);
}

static const rungs_formula formula = {RUNGS_CONSTANTS(CONSTANTS),
                                      RUNGS_CONSTANTS(VARIANT_CONSTANTS), variant, list, us};

RUNGS_MODEL(matrix_vector) = {"matrix-vector", &formula, NULL, MOST_LANE_BITS + 1};
RUNGS_ESTIMATE(matrix_vector)
