/* A program asks for these by a symbol version that names a major version of cuBLASLt, and that
 * tells which copy its descriptors belong to. exports.map lists the same versions. */
#include "cublaslt/serve.h"

#define EXPORT(major)                                                                              \
    __asm__(".symver rungs_matmul_" #major ", cublasLtMatmul@libcublasLt.so." #major);             \
    __asm__(".symver rungs_lt_destroy_" #major ", cublasLtDestroy@libcublasLt.so." #major);        \
    RUNGS_API DEFINE_MATMUL(rungs_matmul_##major, major)                                           \
    RUNGS_API DEFINE_DESTROY(rungs_lt_destroy_##major, major)
EXPORT(11)
EXPORT(12)
EXPORT(13)
