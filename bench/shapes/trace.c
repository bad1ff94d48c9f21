/* The log that CUBLASLT_LOG_LEVEL=2 makes. A product's line is, in short:
 *   [time][cublasLt][thread][Trace][cublasLtMatmul] Adesc=[type=R_32F rows=8 cols=4 ...] ...
 * and it leaves out whatever has its default value. The time may have been cut off. */
#include <string.h>

#include "shapes/formats.h"
#include "shapes/sizes.h"

#define LOGGER "[cublasLt]["

enum { A, B, C, D, COMPUTE, DESCRIPTORS };
static const char *const openings[DESCRIPTORS] = {" Adesc=[", " Bdesc=[", " Cdesc=[", " Ddesc=[",
                                                  " computeDesc=["};

/* op(X), with `transposed` saying how it is stored, taken as column-major. */
typedef struct operand {
    int64_t rows, cols;
    bool transposed;
} operand;

bool is_trace(span text) {
    return find_text(text, LOGGER) != NULL;
}

/* The functions are cublasLtMatmul, cublasLtSSSMatmul, and so on. */
static bool is_product(span entry) {
    const char *function = find_text(entry, "[Trace][cublasLt");
    return function != NULL && find_text((span){function, entry.end}, "Matmul]") != NULL;
}

/* Returns how many are complete. */
static int find_descriptors(span entry, span descriptors[DESCRIPTORS]) {
    for (int i = 0; i < DESCRIPTORS; i++) {
        entry.at = find_text(entry, openings[i]);
        const char *close = entry.at != NULL ? find_text(entry, "]") : NULL;
        if (close == NULL) return i;
        descriptors[i] = (span){entry.at + strlen(openings[i]), close};
    }
    return DESCRIPTORS;
}

static span value_of(span descriptor, const char *key, const char *otherwise) {
    while (!is_empty(descriptor)) {
        const char *space = find_text(descriptor, " ");
        span pair = {descriptor.at, space != NULL ? space : descriptor.end};
        descriptor.at = pair.end + (space != NULL);
        if (take_text(&pair, key) && take_text(&pair, "=")) return pair;
    }
    return span_of(otherwise);
}

/* Not TF32 or another fast mode: FP32 cuBLAS, the baseline, is not what such a program runs. */
static bool is_fp32(const span descriptors[DESCRIPTORS]) {
    for (int i = A; i <= D; i++)
        if (!is_word(value_of(descriptors[i], "type", "R_32F"), "r_32f")) return false;
    const span compute = value_of(descriptors[COMPUTE], "computeType", "COMPUTE_32F");
    return is_word(compute, "compute_32f") || is_word(compute, "compute_32f_pedantic") ||
           is_word(compute, "compute_32f_emulated_16bfx9");
}

static bool read_operand(reader *r, span descriptor, span op, operand *x) {
    int64_t rows = 0, cols = 0;
    if (!read_quantity(r, (quantity){"rows", 0, MAX_DIMENSION}, value_of(descriptor, "rows", ""),
                       false, &rows) ||
        !read_quantity(r, (quantity){"cols", 0, MAX_DIMENSION}, value_of(descriptor, "cols", ""),
                       false, &cols))
        return false;
    const span order = value_of(descriptor, "order", "ORDER_COL");
    const bool by_rows = is_word(order, "order_row");
    if (!by_rows && !is_word(order, "order_col"))
        return explain(r->why, "order is %s, but must be ORDER_COL or ORDER_ROW",
                       quoted(order).text);
    const bool flipped = is_word(op, "op_t") || is_word(op, "op_c");
    if (!flipped && !is_word(op, "op_n"))
        return explain(r->why, "a transpose is %s, but must be OP_N, OP_T or OP_C",
                       quoted(op).text);
    *x = (operand){flipped ? cols : rows, flipped ? rows : cols, flipped != by_rows};
    return true;
}

static bool read_product(reader *r, const span descriptors[DESCRIPTORS]) {
    operand a = {0}, b = {0}, d = {0};
    int64_t batch = 1;
    if (!read_operand(r, descriptors[A], value_of(descriptors[COMPUTE], "transa", "OP_N"), &a) ||
        !read_operand(r, descriptors[B], value_of(descriptors[COMPUTE], "transb", "OP_N"), &b) ||
        !read_operand(r, descriptors[D], span_of("OP_N"), &d) ||
        !read_quantity(r, (quantity){"batchCount", 0, MAX_BATCH},
                       value_of(descriptors[D], "batchCount", "1"), false, &batch))
        return false;
    if (a.rows != d.rows || b.cols != d.cols || a.cols != b.rows)
        return explain(r->why, "the sizes of A, B and D do not make a product");
    if (d.rows == 0 || d.cols == 0 || a.cols == 0 || batch == 0) {
        r->list->empty_products++;
        return true;
    }
    problem p = r->defaults;
    p.size = (shape){(int)d.rows, (int)d.cols, (int)a.cols};
    p.batch = (int)batch;
    /* Each matrix has its own order. One that differs from D's is a transpose in D's layout. */
    p.row_major = d.transposed;
    p.transa = a.transposed != p.row_major;
    p.transb = b.transposed != p.row_major;
    return add_problem(r, p, REPEATS_ADD_UP);
}

static bool read_entry(reader *r, span entry, bool is_last) {
    if (!is_product(entry)) return true;
    span descriptors[DESCRIPTORS];
    const int whole = find_descriptors(entry, descriptors);
    if (whole < DESCRIPTORS) {
        r->list->cut_short += is_last; /* as when the program was killed */
        return is_last ||
               explain(r->why, "the product has no whole%s...]. %s", openings[whole], SHARED_TRACE);
    }
    if (!count_row(r)) return false;
    if (is_fp32(descriptors)) return read_product(r, descriptors);
    r->list->not_fp32++;
    return true;
}

bool read_trace(reader *r) {
    r->stated = 1u << FIELD_TRANSA | 1u << FIELD_TRANSB | 1u << FIELD_LAYOUT | 1u << FIELD_ROUTINE |
                1u << FIELD_BATCH;
    for (r->line = 1; !is_empty(r->rest); r->line++) {
        const span line = take_line(&r->rest);
        const char *first = find_text(line, LOGGER);
        /* Processes that share a log can leave the end of an entry, or several on a line. */
        const span before = {line.at, first != NULL ? first : line.end};
        r->list->missing_start += find_text(before, openings[COMPUTE]) != NULL;
        for (const char *start = first, *next; start != NULL; start = next) {
            next = find_text((span){start + 1, line.end}, LOGGER);
            const span entry = {start, next != NULL ? next : line.end};
            if (!read_entry(r, entry, next == NULL && is_empty(r->rest))) return false;
        }
    }
    return true;
}
