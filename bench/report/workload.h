/* How one kernel did over a list of shapes. */
#pragma once
#include "report/row.h"

enum { WORST_SHAPES = 5 };

/* The figures cover the verified rows only, and mean nothing if there are none. */
typedef struct workload_score {
    int rows, with_outcome[OUTCOMES];
    double mean_speedup;          /* geometric, with each shape counted once */
    double total_us, baseline_us; /* with each shape counted as often as it is called */
    double calls;
    const row *worst[WORST_SHAPES]; /* the lowest speedup first */
    int worst_count;
} workload_score;

/* Over the rows of this kernel on this input. */
workload_score score_workload(const row *rows, int count, const candidate *who,
                              input_distribution input);
