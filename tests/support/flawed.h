/* Candidates that compute the product on the host, most of them with a flaw. */
#pragma once
#include "gpu/candidate.h"
#include "host_product.h"

/* The name chooses the flaw (see flawed.c). Any other name, such as "right", has none. */
candidate flawed(const char *name);

/* The matrix as it is now. The caller frees `at`. */
host_matrix download(const gpu *g, const device_operands *d, matrix_role role);
host_matrix download_from_batch(const gpu *g, const device_operands *d, matrix_role role,
                                int product);
