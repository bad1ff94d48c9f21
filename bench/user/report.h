/* What a user is told about a kernel of their own. */
#pragma once
#include "user/user_kernels.h"

/* That it is right, or what is wrong, with the evidence and a command that repeats it. */
void print_test_result(const user_kernel *k, const options *chosen);

/* After a sweep's table: what it uses of the GPU, and where it stands among the rows' rungs. */
void print_ranking(const user_kernel *k, const run_facts *run, const row *rows, int count);
