/* The baseline for a problem with an epilogue. */
#pragma once
#include "gpu/device_operands.h"

/* Queues cublasLtMatmul with the algorithm that cuBLASLt's heuristic puts first. */
cublasStatus_t queue_lt_matmul(const gpu *g, const device_operands *d, bool allows_tf32);
