/* What the current GPU can do, or why it cannot be used. */
#pragma once
#include "rungs.h"
#include "rungs_kernel.h"

rungs_status rungs_query_gpu(rungs_gpu *gpu);
