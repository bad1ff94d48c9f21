/* Whole numbers, as people and spreadsheets write them. */
#pragma once
#include "shapes/span.h"

/* Reads 1760, -2, 1,760, 1 760, 1'760, 1.000.000, 1760.0 or 1.760e3. Returns NULL, or the fault in
 * words that follow the quoted text. With `decimal_comma`, 1,000 could be 1 and is refused. A value
 * beyond 10^17 saturates. python/rungs/results/integers.py has the same rule. */
const char *parse_whole(span text, bool decimal_comma, int64_t *value);

bool is_whole(span text);
