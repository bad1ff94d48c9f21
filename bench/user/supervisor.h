/* The parent's side of a worker: it sends requests, and starts the worker again after a crash. */
#pragma once
#include "user/serve.h"
#include "user/user_kernels.h"

typedef struct supervisor {
    worker_args job;
    user_kernel *kernel;
    worker worker;
    test_runner runner;
    double too_many_flops; /* the fewest that ran over the time limit */
} supervisor;

void send_request(supervisor *s, request asked);

/* If the worker ends instead of replying, the code is EXIT_WRONG, and the diagnosis says why. */
reply receive_reply(supervisor *s);

/* For a test_runner, whose context is the supervisor. */
diagnosis try_probe(void *context, const probe *p);
void restart_process(void *context);

/* Fills in the kernel's rows, once its tests have run on the GPU (user_timing.c). */
void time_kernel(supervisor *s);
