#include "cublaslt/original.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "core/loader.h"

/* Looking a caller up is slow, and a program has only a few. So they are kept, and never freed. */
typedef struct known_caller {
    const void *address;
    int major;
    lt_library library;
    struct known_caller *next;
} known_caller;

static known_caller *callers;

/* Asked with no buffer, cuBLASLt gives an attribute's size, or an error if there is no such one. */
#define LIST_ATTRIBUTES(list, get, descriptor)                                                     \
    for (int number = 0; number < MOST_ATTRIBUTES; number++) {                                     \
        struct attribute one = {number};                                                           \
        if (get(descriptor, number, NULL, 0, &one.bytes) != CUBLAS_STATUS_SUCCESS) continue;       \
        if (one.bytes > sizeof one.initial || get(descriptor, number, &one.initial, one.bytes,     \
                                                  &one.bytes) != CUBLAS_STATUS_SUCCESS) {          \
            (list).count = 0;                                                                      \
            break;                                                                                 \
        }                                                                                          \
        (list).at[(list).count++] = one;                                                           \
    }

static void list_attributes(lt_library *lt) {
    cublasLtMatmulDesc_t matmul = NULL;
    if (lt->cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F) ==
        CUBLAS_STATUS_SUCCESS) {
        LIST_ATTRIBUTES(lt->of_matmul, lt->cublasLtMatmulDescGetAttribute, matmul)
        lt->cublasLtMatmulDescDestroy(matmul);
    }
    cublasLtMatrixLayout_t layout = NULL;
    if (lt->cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 1, 1, 1) == CUBLAS_STATUS_SUCCESS) {
        LIST_ATTRIBUTES(lt->of_layout, lt->cublasLtMatrixLayoutGetAttribute, layout)
        lt->cublasLtMatrixLayoutDestroy(layout);
    }
}

static bool look_up(lt_library *lt, const void *caller, int major) {
    void *library = find_library(&CUBLASLT, caller, major);
    if (library == NULL) return false;
    bool has_all = true;
#define LOOK_UP(name) has_all &= (*(void **)&lt->name = dlsym(library, #name)) != NULL;
    LT_FUNCTIONS(LOOK_UP)
    lt->serves_cublas = is_inside(&CUBLAS, caller) || is_inside(&CUBLASLT, caller);
    if (has_all) list_attributes(lt);
    return lt->cublasLtMatmul != NULL && lt->cublasLtDestroy != NULL;
}

/* It takes no lock, since the loader takes its own, and a library may call cuBLASLt as it loads.
 * Two threads may add the same caller, which does no harm. */
const lt_library *lt_library_of(const void *caller, int major) {
    known_caller *first = __atomic_load_n(&callers, __ATOMIC_ACQUIRE);
    for (const known_caller *known = first; known != NULL; known = known->next)
        if (known->address == caller && known->major == major) return &known->library;
    known_caller *added = calloc(1, sizeof *added);
    if (added == NULL || !look_up(&added->library, caller, major)) {
        free(added);
        return NULL;
    }
    added->address = caller;
    added->major = major;
    added->next = first;
    while (!__atomic_compare_exchange_n(&callers, &added->next, added, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
    }
    return &added->library;
}
