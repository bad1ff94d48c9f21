/* Every plan that the cost model could give a kernel, forced on it, against a host loop. Left to
 * the model, small test problems would reach only a few of them. */
#include <stdlib.h>

#include "api/gpu_query.h"
#include "api/registry.h"
#include "cost/terms.h"
#include "cost/tiles.h"
#include "exact_products.h"
#include "example.h"
#include "forced_plan.h"
#include "pair_arrays.h"
#include "pair_epilogue.h"
#include "shaped/fused_split/plans.h"
#include "shaped/matrix_vector/plans.h"
#include "shaped/medium_k/plans.h"
#include "shaped/sliced/plans.h"
#include "shaped/stream_k/plans.h"
#include "shaped/tiny_batch/plans.h"

static rungs_gpu card;
static uint64_t state = 1;
static int tried, skipped;

/* In `way`, bits 0 and 1 are the transposes. */
static problem vary(shape size, int way, bool aligned) {
    const int batch = 1 + random_below(&state, 4) / 3;
    return (problem){size,
                     .row_major = true,
                     .transa = way & 1,
                     .transb = way & 2,
                     .alpha = 2,
                     .beta = (float)random_below(&state, 2),
                     .pad = aligned ? 0 : random_below(&state, 4),
                     .offset = aligned ? 0 : random_below(&state, 4),
                     .seed = (uint32_t)random_below(&state, 1000),
                     .routine = ROUTINE_BATCHED,
                     .batch = batch};
}

/* Half of the batches are given from their last matrices to their first. */
static void reverse_batch(rungs_problem *p) {
    p->a += (p->batch - 1) * p->stride_a;
    p->b += (p->batch - 1) * p->stride_b;
    p->c += (p->batch - 1) * p->stride_c;
    p->stride_a *= -1;
    p->stride_b *= -1;
    p->stride_c *= -1;
}

typedef bool trial(const rungs_kernel *kernel, const product_pair *pair, rungs_plan plan,
                   const host_matrix *want);

static bool is_right_when_strided(const rungs_kernel *kernel, const product_pair *pair,
                                  rungs_plan plan, const host_matrix *want) {
    rungs_problem given = problem_for_launcher(pair, plan);
    if (pair->problem.seed % 2) reverse_batch(&given);
    launch_plan(kernel, given, &card);
    return pair_holds(pair, NULL, want);
}

static bool is_right_with_arrays(const rungs_kernel *kernel, const product_pair *pair,
                                 rungs_plan plan, const host_matrix *want) {
    const pair_arrays arrays = arrays_create(pair);
    rungs_problem given = problem_for_launcher(pair, plan);
    given.a = given.b = given.c = NULL;
    given.stride_a = given.stride_b = given.stride_c = 0;
    given.a_array = (const float *const *)arrays.at[MATRIX_A];
    given.b_array = (const float *const *)arrays.at[MATRIX_B];
    given.c_array = arrays.at[MATRIX_C];
    launch_plan(kernel, given, &card);
    arrays_destroy(&arrays);
    return pair_holds(pair, NULL, want);
}

static bool is_right_with_epilogue(const rungs_kernel *kernel, const product_pair *pair,
                                   rungs_plan plan, const host_matrix *want) {
    const pair_epilogue e = epilogue_create(pair, EPILOGUE_BIAS + pair->problem.seed % 3, APART);
    launch_plan(kernel, with_epilogue(problem_for_launcher(pair, plan), &e), &card);
    const bool holds = epilogue_holds(pair, &e, NULL, want);
    epilogue_destroy(&e);
    return holds;
}

/* A real GPU runs each plan in every form. The emulator is slow, so there the forms take turns. */
static void try_plan(const char *name, const problem *p, rungs_plan plan) {
    static trial *const forms[] = {is_right_when_strided, is_right_with_epilogue,
                                   is_right_with_arrays};
    const rungs_kernel *kernel = NULL;
    MUST(rungs_find_kernel(name, &kernel));
    if (rungs_missing(kernel, &card) != NULL) {
        skipped++;
        return;
    }
    tried++;
    const product_pair pair = pair_create(p, draw_integer);
    const host_matrix want = pair_answer(&pair);
    const int count = rungs_takes_arrays(kernel) ? 3 : 2;
    for (int form = 0; form < count; form++) {
        if (gpu_is_emulated() && form != (int)(scramble(tried) % count)) continue;
        const message about =
            message_of("%s, form %d, variant %d, %d slices, cluster of %d, %s", name, form,
                       plan.variant, plan.slices, plan.cluster, problem_flags(p).text);
        pair_upload(&pair);
        EXPECT(forms[form](kernel, &pair, plan, &want), about.text);
    }
    free(want.at);
    pair_destroy(&pair);
}

/* One slice, a cluster of them, and some by way of the workspace. */
static rungs_plan slicing(int variant, int k, int kind) {
    const int slices =
        kind == 0 ? 1 : rungs_nonempty_slices(k, 2 + random_below(&state, kind == 1 ? 7 : 12));
    return (rungs_plan){.slices = slices, .cluster = kind == 1 ? slices : 1, .variant = variant};
}

/* Each layout of each block, aligned and not, with either operand the wide one. One slice goes
 * round the stages more than once, and the unaligned problems end in the middle of everything.
 */
static void try_sliced(const char *name, const rungs_sliced_block *blocks, int variant) {
    const rungs_sliced_block *b = &blocks[variant];
    const bool has_clusters = blocks == RUNGS_SLICED_BLOCKS;
    for (int i = 0; i < 12; i++) {
        const bool aligned = (i / 4 + i + variant) % 2 == 0,
                   transposed = (i / 4 + i / 2 + variant / 2) % 2;
        const int wide = b->wide + (aligned ? 4 : 1 + random_below(&state, 6));
        const int thin = aligned ? b->thin : 1 + random_below(&state, b->thin + 3);
        const int k = b->block_k * (b->stages + 1) + (aligned ? 0 : 1 + random_below(&state, 30));
        const problem p =
            vary(transposed ? (shape){thin, wide, k} : (shape){wide, thin, k}, i % 4, aligned);
        try_plan(name, &p, slicing(variant, k, i / 4 == 1 && !has_clusters ? 2 : i / 4));
    }
}

/* Each layout, aligned and not, with either operand the wide one. A block takes several tiles and
 * goes round its stages, or takes one of up to 8 slices in a cluster, or some for the workspace. */
static void try_fused_split(int variant) {
    const rungs_fused_block *b = &RUNGS_FUSED_BLOCKS[variant];
    for (int i = 0; i < 12; i++) {
        const bool aligned = (i / 4 + i + variant) % 2 == 0,
                   transposed = (i / 4 + i / 2 + variant / 2) % 2;
        const int kind = i / 4,
                  slices = kind == 0 ? 1 : 2 + random_below(&state, kind == 1 ? 7 : 3);
        const int wide = RUNGS_FUSED_WIDE + (aligned ? 4 : 1 + random_below(&state, 20));
        const int thin = aligned ? b->thin + 4 * (kind == 0) : 1 + random_below(&state, b->thin);
        const int k = RUNGS_FUSED_BLOCK_K * (slices + 2) - (aligned ? 0 : random_below(&state, 64));
        const problem p =
            vary(transposed ? (shape){thin, wide, k} : (shape){wide, thin, k}, i % 4, aligned);
        try_plan(
            "fused-split", &p,
            (rungs_plan){.slices = slices, .cluster = kind == 1 ? slices : 1, .variant = variant});
    }
}

static void try_matrix_vector(int lane_bits) {
    for (int i = 0; i < 16; i++) {
        const bool aligned = i & 4;
        const int outputs = 4 * (aligned + random_below(&state, 12)) + !aligned,
                  vectors = 1 + random_below(&state, 4) / 3;
        const int k = 4 * (1 + random_below(&state, 300)) + !aligned;
        const problem p = vary(i & 8 ? (shape){vectors, outputs, k} : (shape){outputs, vectors, k},
                               i % 4, aligned);
        try_plan("matrix-vector", &p, slicing(lane_bits, k, 2 * random_below(&state, 2)));
    }
}

/* Batches of so few outputs that a block takes several products, and the last block fewer. */
static void try_matrix_vector_batches(int lane_bits) {
    for (int i = 0; i < 8; i++) {
        const bool aligned = i & 4;
        const int outputs = (aligned ? 4 : 1) * (1 + random_below(&state, 3));
        const int k = 4 * (9 + random_below(&state, 20)) + !aligned, vectors = 1 + (outputs > 8);
        problem p =
            vary(lane_bits % 2 ? (shape){vectors, outputs, k} : (shape){outputs, vectors, k}, i % 4,
                 aligned);
        p.batch = 2 + random_below(&state, 100);
        try_plan("matrix-vector", &p, slicing(lane_bits, k, 2 * random_below(&state, 2)));
    }
}

/* Whole waves and a few tiles more, so that shares begin and end both on and off a tile's edge. */
static void try_stream_k(const char *name, const rungs_tiling *tilings, int variant) {
    const rungs_tiling *tile = &tilings[variant];
    const int blocks = tile->blocks_per_sm * card.multiprocessors;
    for (int i = 0; i < 8; i++) {
        const bool aligned = (i + i / 4) % 2, is_tall = tile->rows > tile->cols;
        const int tiles = i / 4 * blocks + 1 + random_below(&state, blocks - 1);
        const int k = (aligned ? 4 : 1) * (1 + random_below(&state, aligned ? 50 : 200));
        const int across = is_tall ? tile->cols : tile->rows;
        const int thin = aligned ? across : across / 2 - 3, wide = 128 * tiles - (aligned ? 4 : 7);
        problem p = vary(is_tall ? (shape){wide, thin, k} : (shape){thin, wide, k}, i % 4, aligned);
        if (i == 7) *(is_tall ? &p.size.m : &p.size.n) = 128, p.batch = tiles;
        try_plan(name, &p, (rungs_plan){.slices = 2, .variant = variant});
    }
}

/* With so slow a clock, every wave of tiles takes long enough to get a wave of blocks. */
static const double SLOW_GIGAHERTZ = 1e-6;

static void try_waves_of_blocks(const char *name, int blocks, int slices) {
    const double gigahertz = card.gigahertz;
    card.gigahertz = SLOW_GIGAHERTZ;
    for (int way = 0; way < 2; way++) {
        const int tiles = (2 + way) * blocks + 1 + random_below(&state, blocks - 1);
        problem p = vary((shape){5, 128 * tiles - 7, 70}, 3 * way, false);
        p.batch = 1;
        try_plan(name, &p, (rungs_plan){.slices = slices});
    }
    card.gigahertz = gigahertz;
}

/* Each layout, with a k that leaves stages unused, and one that goes round them more than once. */
static void try_medium_k(int variant) {
    const rungs_medium_block *b = &RUNGS_MEDIUM_BLOCKS[variant];
    for (int i = 0; i < 12; i++) {
        const int pipeline_k = b->block_k * b->stages;
        const shape whole = {b->rows, 2 * b->cols, pipeline_k + b->block_k},
                    ragged = {1 + random_below(&state, 2 * b->rows),
                              1 + random_below(&state, 2 * b->cols),
                              i / 8 * pipeline_k + 1 + random_below(&state, pipeline_k)};
        const problem p = vary(i < 4 ? whole : ragged, i % 4, i < 4);
        try_plan("medium-k", &p, (rungs_plan){.variant = variant});
    }
}

static void try_short_k(void) {
    for (int i = 0; i < 16; i++) {
        const shape size = {1 + random_below(&state, 70), 1 + random_below(&state, 270),
                            1 + random_below(&state, i < 8 ? 16 : 170)};
        const problem p = vary(size, i % 4, false);
        try_plan("short-k", &p, (rungs_plan){0});
    }
}

/* Each layout, with a last block that is not full. The later products have several tiles. */
static void try_tiny_batch(int variant) {
    for (int i = 0; i < 48; i++) {
        const int most = i < 16 ? 4 : i < 40 ? TINY_BATCH_TILE : 3 * TINY_BATCH_TILE;
        const shape size = {1 + random_below(&state, most), 1 + random_below(&state, most),
                            1 + random_below(&state, most)};
        const rungs_problem sizes = {.m = size.m, .n = size.n, .k = size.k};
        const int of_block = tiny_batch_block_for(&sizes, variant).products;
        problem p = vary(size, i % 4, i / 4 % 2);
        p.batch = of_block + 1 + random_below(&state, of_block);
        try_plan("tiny-batch", &p, (rungs_plan){.variant = variant});
    }
}

/* Each tile of a persistent rung, with both edges, and more tiles than blocks. */
static void try_tilings(const char *name) {
    const rungs_model *model = rungs_model_at(index_of(name));
    for (int variant = 0; variant < model->variants; variant++) {
        const rungs_tiling *tile = rungs_tiling_at(model, variant);
        for (int way = 0; way < 4; way++) {
            const bool aligned = (way + way / 2 + variant) % 2;
            const int edge = aligned ? 12 : 9;
            problem p =
                vary((shape){tile->rows + edge, tile->cols + edge, 60 + edge}, way, aligned);
            p.batch = 1;
            try_plan(name, &p, (rungs_plan){.variant = variant});
        }
    }
}

int main(void) {
    if (rungs_query_gpu(&card) != RUNGS_SUCCESS) {
        puts(rungs_last_error());
        return EXIT_NO_GPU;
    }
    for (int variant = 0; variant < RUNGS_SLICED_VARIANTS; variant++)
        try_sliced("sliced", RUNGS_SLICED_BLOCKS, variant);
    for (int variant = 0; variant < RUNGS_SLICED_FP32_VARIANTS; variant++)
        try_sliced("sliced-fp32", RUNGS_SLICED_FP32_BLOCKS, variant);
    for (int lane_bits = 0; 1 << lane_bits <= MATRIX_VECTOR_THREADS; lane_bits++) {
        try_matrix_vector(lane_bits);
        try_matrix_vector_batches(lane_bits);
    }
    card.multiprocessors += card.multiprocessors <= 2; /* so that a share can cross a tile's edge */
    for (int variant = 0; variant < RUNGS_STREAM_K_VARIANTS; variant++)
        try_stream_k("stream-k", RUNGS_STREAM_K_TILINGS, variant);
    try_stream_k("stream-k-fp32", &RUNGS_STREAM_K_FP32_TILING, 0);
    for (int slices = 1; slices <= 2; slices++) {
        try_waves_of_blocks("stream-k", card.multiprocessors, slices);
        try_waves_of_blocks("stream-k-fp32", 2 * card.multiprocessors, slices);
    }
    for (int variant = 0; variant < RUNGS_MEDIUM_VARIANTS; variant++) try_medium_k(variant);
    try_short_k();
    for (int variant = 0; variant < TINY_BATCH_VARIANTS; variant++) try_tiny_batch(variant);
    card.multiprocessors = 2;
    for (int variant = 0; variant < RUNGS_FUSED_VARIANTS; variant++) try_fused_split(variant);
    try_tilings("warp-specialized");
    try_waves_of_blocks("warp-specialized", card.multiprocessors, 1);
    try_tilings("fp64-mma");
    try_waves_of_blocks("fp64-mma", card.multiprocessors, 1);
    printf("%d plans ran, and %d were skipped for want of Hopper\n", tried, skipped);
    EXPECT(tried > 0 && (skipped == 0 || card.capability != 90), "Hopper runs every plan");
    return conclude();
}
