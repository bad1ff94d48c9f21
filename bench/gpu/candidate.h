/* Anything that can be verified and timed: the library's kernels, cuBLAS, and users' files. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "gpu/device_operands.h"

/* How a call was carried out. The plan lasts only until the next call. */
typedef struct route {
    const char *math;          /* may be better than the contender promises */
    const char *kernel, *plan; /* the library's; NULL for anything else */
} route;

typedef struct contender {
    const char *name, *idea, *math;
    /* Queues the trial's product on the GPU's stream. */
    attempt (*run)(const struct contender *self, const gpu *g, const trial *t);
    /* NULL, or why it cannot run the problem on this GPU. May be left out. */
    const char *(*unsupported)(const struct contender *self, const problem *p);
    /* That of its latest call. May be left out. */
    route (*last_route)(const struct contender *self, const gpu *g);
    const struct loaded_kernel *own; /* NULL unless it is a user's file */
} contender;

enum { MAX_CONTENDERS = 64 };

typedef struct contender_list {
    contender at[MAX_CONTENDERS];
    int count;
} contender_list;

/* cuBLAS's FP32 routine for the problem, which every speedup is measured against. */
extern const contender baseline;

contender_list all_contenders(void);

/* Queues the trial's product with whichever kernel the GPU's handle is set to. */
attempt call_library(const gpu *g, const trial *t);

bool is_cublas(const contender *who);

/* The kernels for particular shapes say little on others, and some are very slow there. */
void leave_out_shaped(contender_list *list);

/* A kernel that shares a name would never be run, and so never be found wrong. */
bool check_descriptors(const contender_list *all, message *why);

/* Names between commas; a repeat counts once. NULL chooses all of full precision. */
bool choose_contenders(const char *names, contender_list *chosen, message *why);

#endif
