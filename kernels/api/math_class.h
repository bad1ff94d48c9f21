/* The math classes that a descriptor may name, and when the library may choose each. */
#pragma once
#include "rungs_kernel.h"

/* Whether this automatic kernel may choose that kernel on this GPU. */
bool rungs_may_choose(const rungs_kernel *automatic, const rungs_kernel *kernel,
                      const rungs_gpu *gpu);
