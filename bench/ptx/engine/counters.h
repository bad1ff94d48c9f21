/* Counting memory traffic as Nsight Compute does. */
#pragma once
#include "ptx/engine/memory.h"

/* If the call counts. The request must have its data. */
void count_request(const step *s, const request *r);

/* The profile of these kernels, from their counts. */
void gather_profile(const kernel *kernels, int count, profile *p);
