/* What the current GPU can do, or why it cannot be used. */
#ifndef RUNGS_GPU_QUERY_H
#define RUNGS_GPU_QUERY_H

#include "rungs.h"
#include "rungs_kernel.h"

rungs_status rungs_query_gpu(rungs_gpu *gpu);

#endif
