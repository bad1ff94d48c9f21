/* When and how users' files were checked: the last cells of a row of counts or of verdicts. */
#pragma once
#include <stdio.h>

#include "options/options.h"

/* The columns started, runtime_version and flags. It also ends the row. */
void csv_check_origin(FILE *out, const options *chosen, const char *started);
