/* The summary that `accuracy` prints in place of its thousands of rows. */
#pragma once
#include "report/row.h"

/* Error and speedup by input distribution on the largest problem, then whatever was not ok on any.
 */
void print_accuracy_table(const run_facts *run, const row *rows, int count, int kernels);
