/* cublasCreate, which is watched to learn which copy of cuBLAS each handle belongs to. A program
 * asks for it by a symbol version that names a major version of cuBLAS, so each has one. */
#include "cublas/handles.h"

static cublasStatus_t create(cublasHandle_t *handle, const void *caller, int major) {
    const original cublas = find_original(caller, major);
    if (cublas.cublasCreate_v2 == NULL) return CUBLAS_STATUS_NOT_INITIALIZED;
    const cublasStatus_t status = cublas.cublasCreate_v2(handle);
    if (status != CUBLAS_STATUS_SUCCESS || register_handle(*handle, &cublas)) return status;
    cublas.cublasDestroy_v2(*handle);
    return CUBLAS_STATUS_ALLOC_FAILED;
}

/* exports.map lists the same versions. */
#define CREATE(major)                                                                              \
    __asm__(".symver rungs_create_" #major ", cublasCreate_v2@libcublas.so." #major);              \
    RUNGS_API cublasStatus_t rungs_create_##major(cublasHandle_t *handle) {                        \
        return create(handle, __builtin_return_address(0), major);                                 \
    }
CREATE(11)
CREATE(12)
CREATE(13)
