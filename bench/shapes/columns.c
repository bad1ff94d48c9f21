#include "shapes/columns.h"

#include <ctype.h>

#include "shapes/sizes.h"

enum { MAX_SPELLINGS = 12 };
typedef const char *const spellings[MAX_SPELLINGS];

/* Not batch_size, which is often already in n. */
static spellings names[FIELDS] = {
    [FIELD_M] = {"m"},
    [FIELD_N] = {"n"},
    [FIELD_K] = {"k"},
    [FIELD_TRANSA] = {"transa", "trans_a", "transpose_a", "a_transpose", "a_t", "opa", "op_a"},
    [FIELD_TRANSB] = {"transb", "trans_b", "transpose_b", "b_transpose", "b_t", "opb", "op_b"},
    [FIELD_LAYOUT] = {"layout"},
    [FIELD_ROUTINE] = {"routine"},
    [FIELD_BATCH] = {"batch", "batch_count", "batchcount"},
    [FIELD_INCX] = {"incx"},
    [FIELD_INCY] = {"incy"},
    [FIELD_CALLS] = {"calls"}};

/* C, the conjugate transpose, is the transpose of a real matrix. pandas writes 1.0 for 1 in a
 * column that has an empty cell. */
static spellings ops[] = {
    {"n", "false", "0", "0.0", "no", "f", "op_n", "cublas_op_n", "notrans", "no_trans",
     "cblasnotrans"},
    {"t", "true", "1", "1.0", "yes", "y", "c", "op_t", "cublas_op_t", "trans", "cblastrans"}};
static spellings layouts[] = {
    {"col", "column", "col_major", "column_major", "colmajor", "columnmajor"},
    {"row", "row_major", "rowmajor"}};

/* `count` if it is none of them. */
static int find_spelling(span word, spellings *choices, int count) {
    const int first = is_empty(word) ? 0 : tolower((unsigned char)*word.at);
    for (int choice = 0; choice < count; choice++)
        for (int i = 0; i < MAX_SPELLINGS && choices[choice][i] != NULL; i++)
            if (choices[choice][i][0] == first && is_word(word, choices[choice][i])) return choice;
    return count;
}

const char *field_name(field f) {
    return names[f][0];
}

field field_named(span name) {
    return (field)find_spelling(name, names, FIELDS);
}

static bool read_number(reader *r, field f, span cell, bool decimal_comma, problem *p) {
    const bool is_increment = f == FIELD_INCX || f == FIELD_INCY;
    quantity wanted = {field_name(f), 1, f == FIELD_BATCH ? MAX_BATCH : MAX_DIMENSION};
    if (is_increment) wanted = (quantity){wanted.name, -MAX_INCREMENT, MAX_INCREMENT};
    if (f == FIELD_CALLS) wanted.most = MAX_CALLS;
    int64_t value = 0;
    if (!read_quantity(r, wanted, cell, decimal_comma, &value)) return false;
    switch (f) {
    case FIELD_M: p->size.m = (int)value; break;
    case FIELD_N: p->size.n = (int)value; break;
    case FIELD_K: p->size.k = (int)value; break;
    case FIELD_BATCH: p->batch = (int)value; break;
    case FIELD_INCX: p->incx = (int)value; break;
    case FIELD_INCY: p->incy = (int)value; break;
    default: p->calls = value; break;
    }
    return true;
}

static bool refuse(reader *r, field f, span cell, const char *allowed) {
    return explain(r->why, "%s is %s, but must be %s", field_name(f), quoted(cell).text, allowed);
}

bool is_transpose(span cell) {
    return find_spelling(cell, ops, COUNT_OF(ops)) < COUNT_OF(ops);
}

bool read_transpose_pair(reader *r, span cell, problem *p) {
    static const char *const pairs[] = {"nn none", "nt b", "tn a", "tt ab both"};
    if (is_empty(cell) || is_word(cell, "-")) return true;
    const keyword word = keyword_of(cell);
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        if (!is_any(word, pairs[i])) continue;
        p->transa = i / 2;
        p->transb = i % 2;
        return true;
    }
    /* One letter will do where nothing is transposed, or where only A can be. */
    const int found = find_spelling(cell, ops, COUNT_OF(ops));
    p->transa = found == 1;
    return found == 0 || (found == 1 && p->routine == ROUTINE_SGEMV) ||
           explain(r->why, "the transposes are %s, but must be NN, NT, TN or TT, for A and then B",
                   quoted(cell).text);
}

/* CUTLASS puts a type or a namespace first: f32:row, or cutlass::layout::RowMajor. */
static int find_layout(span cell) {
    for (const char *colon; (colon = find_text(cell, ":")) != NULL;) cell.at = colon + 1;
    return find_spelling(cell, layouts, COUNT_OF(layouts));
}

bool is_storage_order(span cell) {
    return find_layout(cell) < COUNT_OF(layouts);
}

bool read_operand_order(reader *r, field transpose, span cell, problem *p) {
    if (is_empty(cell)) return true;
    const bool is_a = transpose == FIELD_TRANSA;
    *(is_a ? &p->transa : &p->transb) = (find_layout(cell) == 1) != p->row_major;
    return is_storage_order(cell) ||
           explain(r->why, "the order of %c is %s, but must be row or col", is_a ? 'A' : 'B',
                   quoted(cell).text);
}

static bool read_routine(reader *r, span cell, blas_routine *routine) {
    for (*routine = ROUTINE_SGEMM; *routine <= ROUTINE_SGEMV; ++*routine)
        if (is_word(cell, routine_names[*routine])) return true;
    return refuse(r, FIELD_ROUTINE, cell, "sgemm, batched or sgemv");
}

bool read_field(reader *r, field f, span cell, bool decimal_comma, problem *p) {
    if (is_empty(cell) && f > FIELD_K) return true;
    switch (f) {
    case FIELD_TRANSA:
    case FIELD_TRANSB:
        *(f == FIELD_TRANSA ? &p->transa : &p->transb) =
            find_spelling(cell, ops, COUNT_OF(ops)) == 1;
        return is_transpose(cell) || refuse(r, f, cell, "N, T, true or false");
    case FIELD_LAYOUT:
        p->row_major = find_layout(cell) == 1;
        return is_storage_order(cell) || refuse(r, f, cell, "row or col");
    case FIELD_ROUTINE: return read_routine(r, cell, &p->routine);
    default: return read_number(r, f, cell, decimal_comma, p);
    }
}
