/* A list of distinct problems, in the order in which they first came. */
#pragma once
#include "core/problem.h"
#include "shapes/span.h"

/* What a shape file can say of a problem. */
typedef enum field {
    FIELD_M,
    FIELD_N,
    FIELD_K,
    FIELD_TRANSA,
    FIELD_TRANSB,
    FIELD_LAYOUT,
    FIELD_ROUTINE,
    FIELD_BATCH,
    FIELD_INCX,
    FIELD_INCY,
    FIELD_CALLS,
    FIELDS
} field;

/* Hashes of a row's ignored columns that look like a transpose or a layout: of their names, and of
 * their values. All zeros if it has none. */
typedef struct fingerprint {
    uint64_t columns, values;
} fingerprint;

/* All zeros is an empty list. */
typedef struct shape_list {
    problem *at;
    fingerprint *fingerprints; /* one for each problem */
    int count;
    int *slots; /* a hash table of twice the capacity: 1 + an index, or 0 */
    int capacity;

    const char *stated_by[FIELDS]; /* the first source that has the field, or NULL */
    int rows;                      /* products in the sources, with the repeats and those skipped */
    int not_fp32, empty_products, notes, commented_out, above_start, empty_files;
    int cut_short, missing_start; /* a log's lines that lack their end, or their start */
    char ignored[240];            /* the names of unused columns, quoted, between commas */
    bool more_ignored;            /* some names did not fit */
} shape_list;

/* Whether a repeated problem means further calls, or the same calls listed again. */
typedef enum repeat_rule { REPEATS_ADD_UP, REPEATS_COUNT_ONCE } repeat_rule;

/* Returns its index. */
int shape_list_add(shape_list *list, const problem *p, repeat_rule rule);
void shape_list_free(shape_list *list);

/* Records an ignored column, for shape_list_account() to name once. */
void shape_list_ignore(shape_list *list, span column);

/* Such as "5 distinct shapes of 9 listed; skipped 1 product as not FP32". */
message shape_list_account(const shape_list *list);
