/* The summary that `accuracy` prints in place of its thousands of rows. */
#ifndef BENCH_REPORT_ACCURACY_TABLE_H
#define BENCH_REPORT_ACCURACY_TABLE_H

#include "report/row.h"

/* Error and speedup by input distribution on the largest problem, then whatever was not ok on any.
 */
void print_accuracy_table(const run_facts *run, const row *rows, int count, int kernels);

#endif
