/* What the kernel and its estimate share. */
#pragma once
#include "cost/cost.h"

enum { MATRIX_VECTOR_THREADS = 256, MATRIX_VECTOR_LOADS = 8 };

RUNGS_EXTERN_C rungs_estimator rungs_estimate_matrix_vector;
