#include "api/arguments.h"

#include <inttypes.h>
#include <stddef.h>

#include "api/last_error.h"

/* More than any memory holds, and few enough that no offset in bytes overflows. */
#define MAX_FLOATS (INT64_C(1) << 60)

/* A matrix as it lies in memory, before any transpose. */
typedef struct stored_matrix {
    char name;
    const float *data;
    int64_t rows, cols, ld;
    bool accessed;
    const void *array; /* of pointers, in place of `data` */
} stored_matrix;

static rungs_status check_op(const char *name, rungs_op op) {
    if (op == RUNGS_OP_N || op == RUNGS_OP_T || op == RUNGS_OP_C) return RUNGS_SUCCESS;
    return rungs_fail(
        RUNGS_BAD_ARGUMENT,
        "%s is %d, but must be RUNGS_OP_N (111), RUNGS_OP_T (112) or RUNGS_OP_C (113)", name,
        (int)op);
}

static rungs_status check_size(const char *name, int64_t size) {
    if (size >= 0) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_BAD_ARGUMENT, "%s is %" PRId64 ", but must be 0 or more", name, size);
}

static rungs_status check_signs(int64_t m, int64_t n, int64_t k, int64_t batch) {
    if (check_size("m", m) || check_size("n", n) || check_size("k", k)) return RUNGS_BAD_ARGUMENT;
    return check_size("batch", batch);
}

rungs_status rungs_check_sizes(int64_t m, int64_t n, int64_t k, int64_t batch) {
    if (check_signs(m, n, k, batch)) return RUNGS_BAD_ARGUMENT;
    const int64_t dim = m > n ? m : n;
    if (m == 0 || n == 0 || k <= MAX_FLOATS / dim) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_BAD_ARGUMENT,
                      "k is %" PRId64 ", but must be at most %" PRId64
                      ": a matrix may span no more than 2^60 floats",
                      k, MAX_FLOATS / dim);
}

static rungs_status check_address(const char *name, const void *data, size_t alignment) {
    if (data == NULL)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "%s is NULL, but must point to device memory", name);
    if ((uintptr_t)data % alignment != 0)
        return rungs_fail(RUNGS_BAD_ARGUMENT, "%s is %p, but must be aligned to %zu bytes", name,
                          data, alignment);
    return RUNGS_SUCCESS;
}

static rungs_status check_pointer(char name, const float *data) {
    return check_address((char[]){name, '\0'}, data, sizeof *data);
}

static rungs_status check_matrix(rungs_layout layout, stored_matrix x) {
    const bool row_major = layout == RUNGS_ROW_MAJOR;
    const int64_t length = row_major ? x.cols : x.rows, count = row_major ? x.rows : x.cols;
    const int64_t least = length > 1 ? length : 1;
    if (x.ld < least)
        return rungs_fail(RUNGS_BAD_ARGUMENT,
                          "ld%c is %" PRId64 ", but must be at least %" PRId64
                          ": %c is stored as a %s-major %" PRId64 " x %" PRId64 " matrix",
                          x.name, x.ld, least, x.name, row_major ? "row" : "column", x.rows,
                          x.cols);
    if (!x.accessed) return RUNGS_SUCCESS;
    if (x.ld > MAX_FLOATS / count)
        return rungs_fail(RUNGS_BAD_ARGUMENT,
                          "ld%c is %" PRId64 ", but must be at most %" PRId64 ": the %" PRId64
                          " %s of %c may span no more than 2^60 floats",
                          x.name, x.ld, MAX_FLOATS / count, count, row_major ? "rows" : "columns",
                          x.name);
    if (x.array != NULL) return check_address((char[]){x.name, '\0'}, x.array, sizeof x.data);
    return check_pointer(x.name, x.data);
}

/* Of a vector's elements, or of a batch's matrices. */
static rungs_status check_spacing(const char *name, int64_t spacing, int64_t count) {
    const int64_t most = MAX_FLOATS / count;
    if (count == 1 || (spacing >= -most && spacing <= most)) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_BAD_ARGUMENT,
                      "%s is %" PRId64 ", but must be from -%" PRId64 " to %" PRId64 ": %" PRId64
                      " of them may span no more than 2^60 floats",
                      name, spacing, most, most, count);
}

/* Outputs may be interleaved, so only an overlap that is certain can be refused. */
static rungs_status check_strides(const rungs_arguments *call) {
    const char *stride_c = call->has_epilogue ? "stride_d" : "stride_c";
    const int64_t length = call->layout == RUNGS_ROW_MAJOR ? call->n : call->m;
    if (call->batch > 1 && call->stride_c > -length && call->stride_c < length)
        return rungs_fail(RUNGS_BAD_ARGUMENT,
                          "%s is %" PRId64 ", but must be at least %" PRId64
                          " in size, or the %cs overlap",
                          stride_c, call->stride_c, length, call->has_epilogue ? 'D' : 'C');
    if (rungs_has_product(call) && (check_spacing("stride_a", call->stride_a, call->batch) ||
                                    check_spacing("stride_b", call->stride_b, call->batch)))
        return RUNGS_BAD_ARGUMENT;
    return check_spacing(stride_c, call->stride_c, call->batch);
}

static rungs_status check_old_c(const rungs_arguments *call) {
    const rungs_epilogue *e = &call->epilogue;
    if (check_matrix(call->layout, (stored_matrix){'c', e->c, call->m, call->n, e->ldc, true}) ||
        check_spacing("stride_c", e->stride_c, call->batch))
        return RUNGS_BAD_ARGUMENT;
    if (e->c != call->c || rungs_old_c_has_same_steps(call)) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_BAD_ARGUMENT, "c is d, so ldc must be ldd, and stride_c stride_d");
}

static rungs_status check_epilogue(const rungs_arguments *call, bool writes) {
    const rungs_epilogue *e = &call->epilogue;
    if ((unsigned)e->activation > RUNGS_ACTIVATION_GELU)
        return rungs_fail(RUNGS_BAD_ARGUMENT,
                          "activation is %d, but must be RUNGS_ACTIVATION_NONE (0), "
                          "RUNGS_ACTIVATION_RELU (1) or RUNGS_ACTIVATION_GELU (2)",
                          (int)e->activation);
    if (!writes) return RUNGS_SUCCESS;
    if (e->bias != NULL && (check_address("bias", e->bias, sizeof *e->bias) ||
                            check_spacing("stride_bias", e->stride_bias, call->batch)))
        return RUNGS_BAD_ARGUMENT;
    return e->c != NULL && call->beta != 0.0f ? check_old_c(call) : RUNGS_SUCCESS;
}

static rungs_status check_layout(rungs_layout layout) {
    if (layout == RUNGS_ROW_MAJOR || layout == RUNGS_COL_MAJOR) return RUNGS_SUCCESS;
    return rungs_fail(RUNGS_BAD_ARGUMENT,
                      "layout is %d, but must be RUNGS_ROW_MAJOR (101) or RUNGS_COL_MAJOR (102)",
                      (int)layout);
}

rungs_status rungs_check_layout(const rungs_arguments *call) {
    if (check_layout(call->layout) || check_op("transa", call->transa)) return RUNGS_BAD_ARGUMENT;
    return check_op("transb", call->transb);
}

rungs_status rungs_check_arguments(const rungs_arguments *call) {
    const int64_t m = call->m, n = call->n, k = call->k;
    if (rungs_check_layout(call) || check_signs(m, n, k, call->batch)) return RUNGS_BAD_ARGUMENT;

    const bool ta = call->transa != RUNGS_OP_N, tb = call->transb != RUNGS_OP_N;
    const bool writes = m > 0 && n > 0 && call->batch > 0,
               reads = writes && rungs_has_product(call);
    const stored_matrix a = {
        'a', call->a, ta ? k : m, ta ? m : k, call->lda, reads, (const void *)call->a_array};
    const stored_matrix b = {
        'b', call->b, tb ? n : k, tb ? k : n, call->ldb, reads, (const void *)call->b_array};
    const stored_matrix c = {call->has_epilogue ? 'd' : 'c', call->c, m, n, call->ldc, writes,
                             (const void *)call->c_array};
    if (check_matrix(call->layout, a) || check_matrix(call->layout, b) ||
        check_matrix(call->layout, c) || check_epilogue(call, writes))
        return RUNGS_BAD_ARGUMENT;
    return writes && !call->has_arrays ? check_strides(call) : RUNGS_SUCCESS;
}

static rungs_status check_vector(char name, const float *data, int64_t count, int64_t increment,
                                 bool accessed) {
    const char label[] = {'i', 'n', 'c', name, '\0'};
    if (increment == 0) return rungs_fail(RUNGS_BAD_ARGUMENT, "%s is 0, but must not be", label);
    if (!accessed) return RUNGS_SUCCESS;
    return check_spacing(label, increment, count) ? RUNGS_BAD_ARGUMENT : check_pointer(name, data);
}

rungs_status rungs_check_vector_arguments(const rungs_vector_arguments *call) {
    const int64_t m = call->m, n = call->n;
    if (check_layout(call->layout) || check_op("trans", call->trans) || check_size("m", m) ||
        check_size("n", n))
        return RUNGS_BAD_ARGUMENT;

    const bool transposed = call->trans != RUNGS_OP_N;
    const bool writes = m > 0 && n > 0, reads = writes && call->alpha != 0.0f;
    if (check_matrix(call->layout, (stored_matrix){'a', call->a, m, n, call->lda, reads}) ||
        check_vector('x', call->x, transposed ? m : n, call->incx, reads) ||
        check_vector('y', call->y, transposed ? n : m, call->incy, writes))
        return RUNGS_BAD_ARGUMENT;
    return RUNGS_SUCCESS;
}
