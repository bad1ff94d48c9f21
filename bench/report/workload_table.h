/* The end of a run over a list of shapes: a line for each row, then each kernel's score. */
#pragma once
#include "options/options.h"
#include "report/row.h"

/* The rows point into `kernels`. */
void print_workload(const run_facts *run, const options *chosen, const candidate *kernels,
                    int kernel_count, const row *rows, int count);
