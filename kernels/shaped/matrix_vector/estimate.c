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
    X(short_occupancy, 1.5) /* a factor on that */                                                 \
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
    const int loads = matrix_vector_loads(vector == 4, along_k);
    return (footprint){along_k ? rows : cols, along_k ? cols : rows, sizeof(float) * cols, loads};
}

static rungs_variant variant(const rungs_model *model, int lane_bits) {
    (void)model;
    return (rungs_variant){{MATRIX_VECTOR_THREADS >> lane_bits, 1 << lane_bits}};
}

/* A row of threads should read whole sectors of a long row, and not far overshoot any. */
static bool suits(const rungs_problem *p, const footprint *r) {
    const double row_bytes = 4 * (double)contiguous_length(p);
    return r->row_bytes >= minimum(32, row_bytes / 8) && r->row_bytes <= 4 * row_bytes;
}

/* For one slice of k. */
static double count_blocks(const rungs_problem *p, const footprint *r) {
    return ceil_divide(maximum(p->m, p->n), r->outputs) *
           ceil_divide(p->batch, matrix_vector_products(p, (int)r->outputs));
}

static void list(const rungs_query *q, bool may_use_workspace, rungs_plans *plans) {
    const rungs_problem *p = q->problem;
    for (int lane_bits = 0; lane_bits <= MOST_LANE_BITS; lane_bits++) {
        if (!wants_variant(plans, lane_bits)) continue;
        const footprint r = footprint_of(p, lane_bits);
        if (!suits(p, &r)) continue;
        const double slices_to_fill = q->gpu->multiprocessors / count_blocks(p, &r);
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

/* For one vector. */
static double memory_us(const rungs_query *q, const footprint *r, const constants *c,
                        const variant_constants *v) {
    const rungs_problem *p = q->problem;
    return rungs_cold_memory_us(p, q->gpu, c->filling_l2) * (1 + c->lost_in_memory / r->row_bytes) *
           (wide_is_k_contiguous(p) ? v->k_contiguous_memory : v->memory) *
           factor_if(is_unaligned(contiguous_length(p)), c->unaligned_memory);
}

static double start_us(const rungs_problem *p, const constants *c, const variant_constants *v) {
    return c->start_us * (wide_is_k_contiguous(p) ? v->k_contiguous_start : v->start) +
           (minimum(p->m, p->n) - 1) * c->next_vector_us;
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

    const double outputs = maximum(p->m, p->n) * matrix_vector_products(p, (int)r.outputs);
    const double vectors = minimum(p->m, p->n);
    const double k = minimum((double)p->k, (double)rungs_slice_k(p->k, slices));
    const bool is_short = matrix_vector_is_short((int64_t)k, (int)r.k, (int)r.loads_in_flight);
    const double loads = r.loads_in_flight / (1 + is_short), rounds = ceil_divide(k, r.k * loads);
    const double blocks = ceil_divide(count_blocks(p, &r) * slices, gpu->multiprocessors);
    const double bytes =
        sizeof(float) * k * minimum(r.outputs, outputs) * (1 + c->lost_in_l2 / r.row_bytes);
    const double busy =
        blocks * (along_k ? v->k_contiguous_busy : v->busy) *
        (c->block_cycles + rounds * loads * c->load_cycles + bytes / c->bytes_per_cycle);
    const double resident = c->blocks_per_sm * factor_if(is_short, c->short_occupancy);
    const double waiting = maximum(1, blocks / resident) * rounds * c->latency_cycles *
                           (along_k ? v->k_contiguous_waiting : v->waiting);
    const double reduction_us = c->reduction_start_us + slices * c->reduction_us_per_slice +
                                rungs_partials_us(p, gpu, slices) / c->reduction_share_of_peak;
    return start_us(p, c, v) +
           vectors * all_overlapped(cycles_to_us(gpu, busy), cycles_to_us(gpu, waiting),
                                    memory_us(q, &r, c, v)) +
           (slices > 1 ? reduction_us : 0);
}

/* Each vector waits for memory at least once. */
static double least_us(const rungs_query *q, int lane_bits, const void *shared, const void *own) {
    const constants *c = shared;
    const variant_constants *v = own;
    const rungs_problem *p = q->problem;
    const footprint r = footprint_of(p, lane_bits);
    if (!suits(p, &r)) return INFINITY;
    const double waiting =
        c->latency_cycles * (wide_is_k_contiguous(p) ? v->k_contiguous_waiting : v->waiting);
    return start_us(p, c, v) +
           minimum(p->m, p->n) * maximum(cycles_to_us(q->gpu, waiting), memory_us(q, &r, c, v));
}

static const rungs_formula formula = {
    RUNGS_CONSTANTS(CONSTANTS), RUNGS_CONSTANTS(VARIANT_CONSTANTS), variant, list, us, least_us};

/* It takes no arrays of pointers, whose alignment it would have to know before its launch. */
RUNGS_MODEL(matrix_vector) = {"matrix-vector", &formula, NULL, MOST_LANE_BITS + 1,
                              .fuses_epilogue = true};

/* Batches of products up to this size are left to tiny-batch, which takes any number in one launch.
 * The choice sees only a batch's first chunk, and so would miss the cost of this kernel's many. */
enum { TINY_SIDE = 16 };

rungs_estimate rungs_estimate_matrix_vector(const rungs_problem *p, const rungs_gpu *gpu,
                                            bool may_use_workspace) {
    const rungs_estimate best =
        rungs_estimate_by(&rungs_model_matrix_vector, p, gpu, may_use_workspace);
    const bool is_tiny = p->m <= TINY_SIDE && p->n <= TINY_SIDE && p->k <= TINY_SIDE;
    return (rungs_estimate){p->batch > 1 && is_tiny ? INFINITY : best.us, best.plan};
}
