#include "cublas/original.h"

#include <dlfcn.h>

#include "core/loader.h"

original find_original(const void *caller, int major) {
    void *cublas = find_library(&CUBLAS, caller, major);
    original found = {0};
    if (cublas == NULL) return found;
#define LOOK_UP(name) *(void **)&found.name = dlsym(cublas, #name);
    ORIGINAL_FUNCTIONS(LOOK_UP)
    return found;
}
