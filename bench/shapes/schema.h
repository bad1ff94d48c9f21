/* What each column of a table gives, from its name and from the values under it. */
#pragma once
#include "shapes/header.h"
#include "shapes/reader.h"

/* Further roles of a column: it gives several fields, or gives one indirectly. */
enum {
    COLUMN_MNK = FIELDS,
    COLUMN_TRANSPOSES, /* such as TN */
    COLUMN_ORDER_A,    /* how op(A) is stored: by rows or by columns */
    COLUMN_ORDER_B,
    COLUMN_ROLES
};

enum { MAX_LAYOUT_HINTS = 16 };

/* An ignored column that looks like a transpose or a layout. */
typedef struct layout_hint {
    int column;
    span name;
    uint64_t name_hash;
    bool is_label; /* only its transposes count, as the tn of sgemm_128x64_tn */
} layout_hint;

typedef struct schema {
    int column[COLUMN_ROLES]; /* or ABSENT */
    int width, named;         /* how many columns there are, and how many have a name */
    const char *mnk_order;
    repeat_rule rule;
    layout_hint hints[MAX_LAYOUT_HINTS];
    int hint_count;
} schema;

/* The reader must be at the first row below the header. */
bool read_schema(reader *r, const cells *names, char delimiter, schema *s);

shape_columns shape_columns_of(const schema *s);

/* Hashes what the row holds in the columns of the layout hints. */
fingerprint fingerprint_of(const schema *s, const cells *row);
