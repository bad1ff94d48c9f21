/* The sweep. For each problem: verify every kernel, then time those that were right. */
#pragma once
#include "options/options.h"
#include "report/row.h"

/* Gets each row as soon as it is known, and returns whether to go on. */
typedef struct row_sink {
    bool (*take)(void *context, const row *r);
    void *context;
} row_sink;

/* The problems from `first` up to `end`, which are whole shapes with all their inputs. The rows
 * point into `kernels`. Returns false if cuBLAS itself was at fault on any shape. */
bool sweep_problems(gpu *g, const options *chosen, const candidate *kernels, int count, int first,
                    int end, row_sink sink);
