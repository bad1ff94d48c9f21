/* Every rung against a host loop. Each matrix ends where its allocation ends, with no guard band,
 * so that AddressSanitizer on the CPU, or memcheck on a GPU, sees even a read that strays. */
#include <math.h>
#include <stdlib.h>

#include "expect.h"
#include "host_product.h"
#include "rungs_kernel.h"

static rungs_handle handle;

/* Small integers, so that the right result is exact. The padding stays NaN. */
static host_matrix random_integers(const problem *p, matrix_role role, uint64_t *state) {
    const host_matrix x = host_matrix_create(p, role);
    if (role == MATRIX_C && p->beta == 0) return x;
    for (int row = 0; row < x.rows; row++)
        for (int col = 0; col < x.cols; col++)
            *element(&x, row, col) = (float)(random_below(state, 17) - 8);
    return x;
}

static bool same_floats(const host_matrix *x, const host_matrix *y) {
    for (size_t i = 0; i < x->floats; i++)
        if (x->at[i] != y->at[i] && !(isnan(x->at[i]) && isnan(y->at[i]))) return false;
    return true;
}

static void try_kernel(const char *name, const problem *p, const host_matrix x[MATRIX_ROLES],
                       const host_matrix *want) {
    float *allocations[MATRIX_ROLES], *data[MATRIX_ROLES];
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        MUST(cudaMalloc((void **)&allocations[role], (p->offset + x[role].floats) * sizeof(float)));
        data[role] = allocations[role] + p->offset;
        copy_floats(NULL, data[role], x[role].at, x[role].floats);
    }
    MUST(rungs_set_kernel(handle, name));
    const rungs_status status =
        rungs_sgemm(handle, p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR,
                    p->transa ? RUNGS_OP_T : RUNGS_OP_N, p->transb ? RUNGS_OP_C : RUNGS_OP_N,
                    p->size.m, p->size.n, p->size.k, p->alpha, data[MATRIX_A], x[MATRIX_A].ld,
                    data[MATRIX_B], x[MATRIX_B].ld, p->beta, data[MATRIX_C], x[MATRIX_C].ld);
    EXPECT(status == RUNGS_SUCCESS, rungs_last_error());

    const host_matrix got = host_matrix_create(p, MATRIX_C);
    copy_floats(NULL, got.at, data[MATRIX_C], got.floats);
    message about;
    explain(&about, "%s %s", name, problem_flags(p).text);
    EXPECT(same_floats(&got, want), about.text);
    free(got.at);
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        MUST(cudaFree(allocations[role]));
}

/* Tries the kernels from index `first` up to, but not including, `end`. */
static void try_problem(const problem *p, int first, int end) {
    uint64_t state = p->seed;
    host_matrix x[MATRIX_ROLES];
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        x[role] = random_integers(p, role, &state);
    const host_matrix want = host_matrix_create(p, MATRIX_C);
    for (int row = 0; row < want.rows; row++)
        for (int col = 0; col < want.cols; col++)
            *element(&want, row, col) = (float)host_product(p, x, row, col);

    for (int i = first; i < end; i++)
        if (rungs_check_support(rungs_kernel_name(i)) == RUNGS_SUCCESS)
            try_kernel(rungs_kernel_name(i), p, x, &want);
    free(want.at);
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) free(x[role].at);
}

/* Aligned or not, with each pair of transposes, whole slabs and partial ones, and a k that takes
 * every ring of stages round more than once. */
static void try_every_way_of_copying(int kernels) {
    for (int way = 0; way < 8; way++) {
        const problem p = {.size = {132, 136, 164},
                           .row_major = true,
                           .transa = way & 1,
                           .transb = way & 2,
                           .alpha = 1,
                           .beta = (float)(way % 3),
                           .offset = way / 4,
                           .seed = way};
        try_problem(&p, 0, kernels);
    }
}

/* warp-specialized picks its tile by how many multiprocessors there are to fill. These shapes fall
 * just short of whole waves of each tile, and the last takes its blocks through several tiles. */
static void try_every_tile(int kernels) {
    int first = 0;
    while (strcmp(rungs_kernel_name(first), "warp-specialized") != 0) first++;
    static const int tiles[][2] = {{128, 256}, {192, 128}, {128, 128},
                                   {64, 128},  {64, 64},   {384, 256}};
    int multiprocessors = 0, down = 1;
    MUST(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    while ((down + 1) * (down + 1) <= multiprocessors) down++;
    for (int i = 0; i < COUNT_OF(tiles); i++) {
        for (int way = 0; way < 2; way++) {
            const shape size = {down * tiles[i][0] - 4 + way,
                                multiprocessors / down * tiles[i][1] - 4 + way, 70};
            const problem p = {size,       .row_major = true,  .transa = way, .transb = way,
                               .alpha = 2, .beta = (float)way, .seed = i};
            try_problem(&p, first, kernels);
        }
    }
}

/* The library cuts these into pieces, in the same way for every kernel. */
static void try_long_sides(void) {
    const int side = RUNGS_MAX_SIDE + 3;
    for (int way = 0; way < 4; way++) {
        const problem p = {.size = {way / 2 ? side : 2, way / 2 ? 2 : side, 2},
                           .row_major = true,
                           .transa = way % 2,
                           .transb = way % 2,
                           .alpha = 1,
                           .beta = 1};
        try_problem(&p, way / 2 ? 0 : 1,
                    way / 2 ? 1 : 2); /* the rung whose blocks lie along the long side */
    }
}

int main(void) {
    if (rungs_check_support(NULL) == RUNGS_NO_GPU) {
        puts(rungs_last_error());
        return EXIT_NO_GPU;
    }
    int kernels = 0;
    while (rungs_kernel_name(kernels) != NULL) kernels++;
    MUST(rungs_create(&handle));

    try_every_way_of_copying(kernels);
    try_every_tile(kernels);
    try_long_sides();
    uint64_t state = 1;
    for (int i = 0; i < 40; i++) {
        const problem p = random_problem(&state, 160);
        try_problem(&p, 0, kernels);
    }
    rungs_destroy(handle);
    return conclude();
}
