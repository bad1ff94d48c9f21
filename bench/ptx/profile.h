/* What the interpreter counts of one call. */
#pragma once
#include "diagnosis/diagnosis.h"

typedef enum direction { LOADS, STORES, DIRECTIONS } direction;

/* Of the accesses to one kind of memory. A request is one instruction of one warp. Global memory
 * serves it in sectors and shared memory in wavefronts, which are both called transactions here. */
typedef struct traffic {
    int64_t requests, transactions, ideal_transactions, bytes;
    int conflict_ways; /* the most words that were asked of one bank at a time */
} traffic;

static inline traffic sum_of_traffic(traffic a, traffic b) {
    return (traffic){a.requests + b.requests, a.transactions + b.transactions,
                     a.ideal_transactions + b.ideal_transactions, a.bytes + b.bytes,
                     a.conflict_ways > b.conflict_ways ? a.conflict_ways : b.conflict_ways};
}

static inline traffic both_ways(const traffic of[DIRECTIONS]) {
    return sum_of_traffic(of[LOADS], of[STORES]);
}

typedef struct counts {
    traffic global[DIRECTIONS], shared[DIRECTIONS];
} counts;

typedef struct line_counts {
    source_line at, caller;
    counts counts;
} line_counts;

enum { MOST_PROFILED_LINES = 16 };

/* It holds no pointers, so that it can be sent to another process. */
typedef struct profile {
    counts total;
    int64_t instructions, async_copies, matrix_instructions; /* counted once for each warp */
    line_counts lines[MOST_PROFILED_LINES]; /* those with the most transactions, in order of line */
    int line_count;
    /* Of the kernel that spills most, if any does. */
    int spill_bytes, spilling_registers;
    int most_threads, least_blocks; /* from its __launch_bounds__, or 0 */
} profile;
