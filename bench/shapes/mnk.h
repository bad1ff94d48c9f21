/* A shape written as MxNxK. */
#pragma once
#include "shapes/reader.h"

/* Returns how many parts the multiplication signs make, and keeps the first three. */
int split_mnk(span text, span parts[3]);

/* Three whole numbers between multiplication signs, and nothing else. */
bool is_mnk(span text);

/* The order of the dimensions that a heading such as "Shape (M x K x N)" gives, as "mkn". NULL if
 * it gives none. */
const char *order_in_heading(span heading);

bool read_mnk(reader *r, const span parts[3], const char *order, problem *p);
