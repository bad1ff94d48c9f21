/* What a user is told about a kernel of their own. */
#ifndef BENCH_OWN_REPORT_H
#define BENCH_OWN_REPORT_H

#include "user/user_kernels.h"

/* That it is right, or what is wrong, with the evidence and a command that repeats it. */
void print_exam(const own_kernel *k, const options *chosen);

/* After a sweep's table: what it uses of the GPU, and where it stands among the rows' rungs. */
void print_standing(const own_kernel *k, const run_facts *run, const row *rows, int count);

#endif
