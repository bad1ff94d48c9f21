/* The kinds of value that a table's columns hold. */
#pragma once
#include "shapes/header.h"

typedef enum value_kind {
    VALUE_ANY,       /* not empty */
    VALUE_LETTER,    /* N or T */
    VALUE_TRANSPOSE, /* N, T, true, 0 and the like */
    VALUE_YES_NO,    /* Y or F, which show that N is "no" and T is "true" */
    VALUE_PAIR,      /* NN, NT, TN or TT */
    VALUE_NN,        /* the one pair that is also a word */
    VALUE_ORDER,     /* row, col or f32:row */
    VALUE_STORAGE,   /* any way to write a transpose or a layout, except true and false */
    VALUE_LABEL,     /* with transposes in it, as in sgemm_128x64_tn or A.T @ B */
    VALUE_CODE,      /* not a measurement */
    VALUE_COUNT,
    VALUE_MNK,
    VALUE_KINDS
} value_kind;

/* How many of a column's values are of each kind. */
typedef struct value_counts {
    int of[VALUE_KINDS];
} value_counts;

/* The counts for each column, to be freed, over the rows as far as the next header. */
value_counts *count_values(const cells *names, span rows, char delimiter);

static inline bool holds_mostly(const value_counts *c, value_kind kind) {
    return c->of[kind] > 0 && 2 * c->of[kind] >= c->of[VALUE_ANY];
}

static inline bool holds_only(const value_counts *c, value_kind kind) {
    return c->of[kind] > 0 && c->of[kind] == c->of[VALUE_ANY];
}

/* The part of the label that gives the transposes. Empty if there is none. */
span transposes_in_label(span label);
