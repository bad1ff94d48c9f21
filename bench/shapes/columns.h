/* The columns of a table of shapes: their names, and the values that they take. */
#pragma once
#include "shapes/reader.h"

/* A million rows of it still add up within 64 bits. */
#define MAX_CALLS INT64_C(1000000000000)

const char *field_name(field f);

/* FIELDS if the name is unknown, or could mean something else. */
field field_named(span name);

/* An empty cell leaves the problem as it is, unless it is m, n or k. */
bool read_field(reader *r, field f, span cell, bool decimal_comma, problem *p);

/* Such as TN. The routine must have been read. */
bool read_transpose_pair(reader *r, span cell, problem *p);

/* An operand that is stored in the other order than C is transposed. The layout must have been
 * read. */
bool read_operand_order(reader *r, field transpose, span cell, problem *p);

/* Whether the cell can be read as one. */
bool is_transpose(span cell);
bool is_storage_order(span cell);
