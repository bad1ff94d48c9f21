/* Finding a table's header, and the columns under it that hold the shape. */
#pragma once
#include "shapes/cells.h"

enum { ABSENT = -1 };

/* From the weakest sign of a table to the strongest. */
typedef enum header_kind {
    HEADER_NONE,
    HEADER_INCOMPLETE, /* two of m, n and k */
    HEADER_MNK,        /* one column of MxNxK */
    HEADER_SPACED,     /* m, n and k among other words, with only spaces between them */
    HEADER_FULL
} header_kind;

typedef struct header_place {
    const char *start;
    int line;
    header_kind kind;
    char delimiter;
    bool is_comment;
} header_place;

/* Among the lines near the top, the first that is of the strongest kind found. */
header_place find_header(span text);

/* Either m, n and k each have a column, or one column holds MxNxK. */
typedef struct shape_columns {
    int dimension[3], mnk;
} shape_columns;

/* Goes by the names alone, so it takes the first column that could be MxNxK. */
shape_columns find_shape_columns(const cells *names);
int dimensions_named(const cells *names);
bool is_mnk_heading(span name);

/* Whether the record has digits wherever the shape should be. */
bool has_shape(const cells *record, shape_columns columns);

/* Whether the record is another header, as where files were joined. */
bool is_next_header(const cells *record, shape_columns columns);
