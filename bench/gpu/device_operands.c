#include "gpu/device_operands.h"

#include <stdlib.h>

static int64_t dense_count(storage s) {
    return s.matrices * s.outer_size * s.inner_size;
}

static bool reads_input(const problem *p, int input) {
    return input == INPUT_BIAS ? has_bias(p->epilogue)
                               : p->epilogue != EPILOGUE_NONE && p->beta != 0;
}

/* The bias is like the first row or column of each C. */
static storage storage_of_input(const problem *p, int input) {
    storage s = problem_storage(p, MATRIX_C);
    if (input == INPUT_BIAS) s.outer_size = 1, s.stride = s.ld;
    return s;
}

static double bytes_in_bands(const problem *p, storage s) {
    return (2 * BAND_FLOATS + p->offset + (double)s.matrices * (double)s.stride) * sizeof(float);
}

/* In floating point: the counts above may overflow until this has shown that they fit the GPU. */
static double bytes_needed(const problem *p, bool with_reference) {
    double bytes = 0;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        const storage s = problem_storage(p, role);
        bytes += bytes_in_bands(p, s);
        if (with_reference)
            bytes += (double)s.matrices * (double)(s.outer_size * s.inner_size) * sizeof(double) *
                     (role == MATRIX_C ? 2 : 1);
    }
    for (int i = 0; i < EPILOGUE_INPUTS; i++)
        if (reads_input(p, i)) bytes += bytes_in_bands(p, storage_of_input(p, i));
    return bytes;
}

static bool allocate_matrix(matrix *x, storage s, int offset) {
    *x = storage_in_bands(s, offset);
    if (cudaMalloc((void **)&x->allocation, x->floats * sizeof(float))) return false;
    x->data = x->allocation + BAND_FLOATS + offset;
    return true;
}

static bool allocate(device_operands *d, bool with_reference) {
    const problem *p = &d->problem;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        matrix *x = &d->matrices[role];
        if (!allocate_matrix(x, problem_storage(p, role), p->offset)) return false;
        if (with_reference &&
            cudaMalloc((void **)&d->wide[role], dense_count(x->stored) * sizeof(double)))
            return false;
    }
    for (int i = 0; i < EPILOGUE_INPUTS; i++)
        if (reads_input(p, i) &&
            !allocate_matrix(&d->epilogue_inputs[i], storage_of_input(p, i), p->offset))
            return false;
    if (p->epilogue != EPILOGUE_NONE) d->algorithms = allocate_zeros(1, sizeof *d->algorithms);
    const int64_t outputs = dense_count(d->matrices[MATRIX_C].stored);
    return !with_reference || !cudaMalloc((void **)&d->magnitudes, outputs * sizeof(double));
}

bool device_operands_create(device_operands *d, const problem *p, bool with_reference,
                            message *why) {
    *d = (device_operands){.problem = *p};
    size_t available = 0, total = 0;
    MUST(cudaMemGetInfo(&available, &total));
    const double needed = bytes_needed(p, with_reference);
    if (needed <= (double)available && allocate(d, with_reference)) return true;
    device_operands_destroy(d);
    cudaGetLastError(); /* forget the failed allocation */
    return explain(why, "needs %.2f GiB of GPU memory%s, and %.2f GiB is free", needed / 0x1p30,
                   with_reference ? " with its FP64 reference" : "", (double)available / 0x1p30);
}

void device_operands_destroy(device_operands *d) {
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++) {
        cudaFree(d->matrices[role].allocation);
        cudaFree(d->wide[role]);
    }
    for (int i = 0; i < EPILOGUE_INPUTS; i++) cudaFree(d->epilogue_inputs[i].allocation);
    cudaFree(d->magnitudes);
    free(d->algorithms);
}

/* cuRAND 10.4 reports success on a count of 2^31 or more, but leaves floats unwritten. */
static void generate(const gpu *g, const matrix *x, uint64_t seed, bool normal) {
    const int64_t most = INT64_C(1) << 30;
    MUST(curandSetPseudoRandomGeneratorSeed(g->curand, seed));
    MUST(curandSetGeneratorOffset(g->curand, 0));
    for (int64_t done = 0; done < x->floats; done += most) {
        const int64_t count = x->floats - done < most ? x->floats - done : most;
        if (normal)
            MUST(curandGenerateNormal(g->curand, x->allocation + done, count, 0, 1));
        else
            MUST(curandGenerateUniform(g->curand, x->allocation + done, count));
    }
}

static void fill_matrix(const gpu *g, const device_operands *d, const matrix *x,
                        const fill_spec *how) {
    if (how->kind == FILL_KEEP || how->kind == FILL_SIGNED) generate(g, x, how->seed, d->normal);
    MUST(matrix_fill(x, how, g->stream));
}

void refill(const gpu *g, const device_operands *d, matrix_role role) {
    fill_matrix(g, d, &d->matrices[role], &d->fills[role]);
}

void refill_epilogue_inputs(const gpu *g, const device_operands *d) {
    for (int i = 0; i < EPILOGUE_INPUTS; i++) {
        fill_spec how = d->epilogue_fill;
        how.seed = ~((uint64_t)d->problem.seed * EPILOGUE_INPUTS + i); /* unlike any matrix's */
        if (d->epilogue_inputs[i].data != NULL) fill_matrix(g, d, &d->epilogue_inputs[i], &how);
    }
}

static void fill_one(const gpu *g, device_operands *d, matrix_role role, fill_spec how) {
    const fill_spec unlike_any_output = {.kind = FILL_FORMULA, .formula = {.base = 1e30}};
    const bool is_apart = role == MATRIX_C && d->problem.epilogue != EPILOGUE_NONE;
    if (is_apart) {
        d->epilogue_fill = how;
        refill_epilogue_inputs(g, d);
    }
    if (is_apart || (role == MATRIX_C && d->problem.beta == 0))
        how = g->keeps_c_finite ? unlike_any_output : (fill_spec){.kind = FILL_POISON};
    how.seed = (uint64_t)d->problem.seed * MATRIX_ROLES + role;
    how.problem_seed = d->problem.seed;
    d->fills[role] = how;
    refill(g, d, role);
}

static fill_spec distribution_fill(input_distribution distribution, shape size, matrix_role role) {
    const int rows = role == MATRIX_B ? size.k : size.m, cols = role == MATRIX_A ? size.k : size.n;
    switch (distribution) {
    case INPUT_SIGNED: return (fill_spec){.kind = FILL_SIGNED};
    case INPUT_POSITIVE:
    case INPUT_NORMAL: return (fill_spec){.kind = FILL_KEEP};
    case INPUT_RAMP:
        return (fill_spec){
            .kind = FILL_FORMULA,
            .formula = {.per_row = cols, .per_col = 1, .per_matrix = (double)rows * cols}};
    case INPUT_ZEROS: return (fill_spec){.kind = FILL_FORMULA};
    default:
        if (role == MATRIX_C) return (fill_spec){.kind = FILL_SIGNED};
        return (fill_spec){
            .kind = FILL_DISTRIBUTION, .distribution = distribution, .role = role, .size = size};
    }
}

void fill_from_distribution(const gpu *g, device_operands *d, input_distribution distribution) {
    d->normal = distribution == INPUT_NORMAL;
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        fill_one(g, d, role, distribution_fill(distribution, d->problem.size, role));
}

void fill_with_integers(const gpu *g, device_operands *d) {
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        fill_one(g, d, role,
                 (fill_spec){.kind = FILL_INTEGERS, .range = exact_range(d->problem.size.k)});
}

void fill_with_formulas(const gpu *g, device_operands *d, const formula formulas[MATRIX_ROLES]) {
    for (matrix_role role = MATRIX_A; role < MATRIX_ROLES; role++)
        fill_one(g, d, role, (fill_spec){.kind = FILL_FORMULA, .formula = formulas[role]});
}
