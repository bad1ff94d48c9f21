/* Whether a call and its handle's settings let Rungs take it. */
#ifndef DROP_IN_CUBLAS_SERVE_H
#define DROP_IN_CUBLAS_SERVE_H

#include "cublas/handles.h"

/* False if cuBLAS must do it. Otherwise *status is what to return. */
bool serve(handle_state *state, const product *call, cublasStatus_t *status);

#endif
