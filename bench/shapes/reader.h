/* What the readers of each kind of shape file share. */
#pragma once
#include "shapes/list.h"
#include "shapes/span.h"

enum { MAX_ROWS = 1000000, MAX_TITLE_LINES = 100 };

typedef struct reader {
    span rest;
    int line;         /* where the record in hand starts, from 1 */
    problem defaults; /* for whatever the file does not state */
    shape_list *list;
    message *why;    /* the cause alone: the caller adds the file and the line */
    int rows;        /* products in this file so far */
    unsigned stated; /* a bit for each field that this file has */
    int last_added;  /* an index in the list */
} reader;

/* Counts one more product, if the limit allows it. */
bool count_row(reader *r);

/* A whole number from `least` to `most`, in any form that parse_whole takes. */
typedef struct quantity {
    const char *name;
    int64_t least, most;
} quantity;
bool read_quantity(reader *r, quantity wanted, span text, bool decimal_comma, int64_t *value);

/* Makes a batch of several a batched product, and refuses what the routine cannot do. */
bool add_problem(reader *r, problem p, repeat_rule rule);
