/* A child process that runs a user's code, so that its crash or its slowness ends only that. CUDA
 * does not survive a fork, so every worker must start before this process first uses the GPU. */
#pragma once
#include <sys/types.h>

#include "diagnosis/diagnosis.h"

typedef struct worker {
    pid_t process; /* 0 if there is none */
    int socket;
    volatile double *call_began; /* in shared memory: when the user's code began, or 0 */
    double time_limit;           /* for that code, in seconds */
    double grace; /* in which a child that keeps the limit itself can say where it stopped */
} worker;

/* In the child, which ends when `serve` returns. */
typedef void worker_job(const worker *self, const void *context);

void worker_start(worker *w, worker_job *serve, const void *context);
void worker_stop(worker *w);

/* For both processes. False if the other has gone. */
bool worker_send(const worker *w, const void *data, size_t bytes);
bool worker_read(const worker *w, void *data, size_t bytes);

/* The parent's way to read. If it returns false, the worker has ended, and the diagnosis says why:
 * a crash, the time limit, or no flaw after Ctrl-C. */
bool worker_await(worker *w, void *data, size_t bytes, diagnosis *ending);
