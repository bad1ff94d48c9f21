/* User kernels: testing each in a process of its own, and timing those that pass. */
#pragma once
#include "diagnosis/test_suite.h"
#include "options/options.h"
#include "ptx/profile.h"
#include "report/row.h"
#include "user/loaded.h"

typedef struct user_kernel {
    const char *name;
    test_result tests;  /* the verdict */
    test_result on_cpu; /* the interpreter's, which may be that one */
    profile profile;    /* if `has_profile` */
    problem profiled;
    bool has_profile;
    bool is_from_cpu; /* the verdict is the interpreter's */
    bool lacks_gpu;   /* so it cannot be timed */
    declaration declared;
    row *rows; /* one for each problem, in order, unless Ctrl-C came first. `who` is NULL */
    int row_count;
    int largest_timed;   /* among the rows, or -1 */
    launch_log launches; /* on that problem */
} user_kernel;

/* Fills in one for each file, and prints each verdict as it comes. This process must not have used
 * the GPU yet. Returns an exit code, which is EXIT_OK even if a kernel is wrong. */
int try_user_kernels(const options *chosen, user_kernel *user);

bool any_is_flawed(const user_kernel *user, int count);

/* The exit code of `check`, which a kernel that could not be tried does not pass. */
int code_of_check(const user_kernel *user, int count);

/* That it is right, or what is wrong, with the evidence and a command that repeats it. */
void print_test_result(const user_kernel *k, const options *chosen);

/* After a sweep's table: what it uses of the GPU, and where it stands among the rows' rungs. */
void print_ranking(const user_kernel *k, const run_facts *run, const row *rows, int count);
