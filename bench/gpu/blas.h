/* The harness's products through cuBLAS: the FP32 baseline, and the FP64 reference. */
#pragma once
#include "gpu/device_operands.h"

/* Queues cuBLAS's FP32 routine for the operands. Returns NULL, or why it was refused. */
const char *blas_product(const gpu *g, const device_operands *d, cublasMath_t mode);

/* From the matrices as they are now: alpha A B + beta C into wide[MATRIX_C], and if asked,
 * |alpha||A||B| + |beta||C| into magnitudes. Both have any epilogue applied. */
void compute_reference(const gpu *g, const device_operands *d, bool with_magnitudes);
