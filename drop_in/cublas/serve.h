/* Whether a call and its handle's settings let Rungs take it. */
#pragma once
#include "cublas/handles.h"

/* False if cuBLAS must do it. Otherwise *status is what to return. */
bool serve(handle_state *state, const product *call, cublasStatus_t *status);
