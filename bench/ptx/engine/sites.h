/* Putting a finding in the user's terms: their lines, their arrays, and their threads' indices. */
#pragma once
#include "ptx/engine/launch.h"

source_line line_of(const module *m, location at);

/* Such as "thread (3, 1) of block (0, 2)". */
message thread_name(const launch *l, int64_t block, int thread);

/* Such as "C(3, 0)" or "element 17 of `tile`", for elements of that many bytes. */
message element_name(const array *a, int64_t offset, int bytes);

void add_site(diagnosis *d, const program *p, const instruction *i, message what);

/* The same, for what a lane does in this step: "thread 0 of block 0" is put before it. */
void add_step(diagnosis *d, const step *s, unsigned lane, const char *does);

/* The diagnosis that these two need is the call's `stop`, which they do not change. */
_Noreturn void stop_launch(launch *l);
static inline diagnosis *stop_of(const step *s) {
    return &s->launch->call->found.stop;
}

/* `what` may be NULL, for the instruction itself. */
_Noreturn void stop_as_unsupported(const step *s, const char *what);
