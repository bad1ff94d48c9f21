/* In place of cublaslt/exports.c, since the emulated cuBLASLt has no symbol versions. */
#include "cublaslt/serve.h"

DEFINE_MATMUL(cublasLtMatmul, 0)
DEFINE_DESTROY(cublasLtDestroy, 0)
