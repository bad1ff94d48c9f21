/* A block's barriers: __syncthreads, named barriers and mbarriers. */
#pragma once
#include "ptx/engine/launch.h"

/* Lanes that must wait are added to the warp's `at_barrier`, until the barrier is complete. */
void arrive_at_barrier(const step *s);

/* A barrier does not wait for threads that have exited. */
void complete_barriers(launch *l);

/* When every thread that is left waits. */
_Noreturn void stop_as_deadlocked(launch *l);

/* Returns whether the lanes are waiting for a phase that is not complete. */
bool run_mbarrier(const step *s);
void arrive_after_copies(const step *s);
