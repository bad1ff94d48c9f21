#include "core/loader.h"

#include <dlfcn.h>
#include <library_types.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

/* Every cuBLAS has this function, and the drop-in does not. */
static const char MARKER_SYMBOL[] = "cublasGetStream_v2";

static void *open_loaded(const char *path) {
    return path != NULL ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void *open_library_at(const void *address) {
    Dl_info place;
    return address != NULL && dladdr(address, &place) != 0 ? open_loaded(place.dli_fname) : NULL;
}

static int major_version_in(void *library) {
    int (*get_property)(libraryPropertyType, int *) = NULL;
    *(void **)&get_property = dlsym(library, "cublasGetProperty");
    int major = 0;
    if (get_property != NULL) get_property(MAJOR_VERSION, &major);
    return major;
}

static void *symbol_in(void *scope, int major) {
    if (major == 0) return dlsym(scope, MARKER_SYMBOL);
    char version[32];
    snprintf(version, sizeof version, "libcublas.so.%d", major);
    return dlvsym(scope, MARKER_SYMBOL, version);
}

/* Like the dynamic loader, this prefers a cuBLAS in the global scope to the one that the caller
 * links, if their symbol versions match. */
static void *symbol_seen_from(const void *caller, int major) {
    void *library = open_library_at(caller);
    if (library == NULL) return symbol_in(RTLD_DEFAULT, major);
    void *local = symbol_in(library, major);
    void *global = symbol_in(RTLD_DEFAULT, major != 0 ? major : major_version_in(library));
    dlclose(library);
    return global != NULL ? global : local;
}

typedef struct search {
    int to_skip;
    const char *path;
} search;

static int note_if_cublas(struct dl_phdr_info *library, size_t size, void *state) {
    (void)size;
    search *s = state;
    const char *slash = strrchr(library->dlpi_name, '/');
    const char *name = slash != NULL ? slash + 1 : library->dlpi_name;
    /* A wheel's own copy may be named like libcublas-1a2b3c4d.so.12. */
    if (strstr(name, "libcublas.") != name && strstr(name, "libcublas-") != name) return 0;
    if (s->to_skip-- > 0) return 0;
    s->path = library->dlpi_name;
    return 1;
}

/* NULL past the last. */
static const char *loaded_cublas(int index) {
    search s = {index};
    dl_iterate_phdr(note_if_cublas, &s);
    return s.path;
}

bool is_cublas_loaded(void) {
    return loaded_cublas(0) != NULL;
}

/* For when a tail call has hidden the caller's address. */
static void *symbol_in_any(int major) {
    void *symbol = NULL;
    for (int i = 0; symbol == NULL && loaded_cublas(i) != NULL; i++) {
        void *library = open_loaded(loaded_cublas(i));
        if (library == NULL) continue;
        symbol = symbol_in(library, major);
        dlclose(library);
    }
    return symbol;
}

/* RTLD_NEXT alone would not do: it does not search libraries opened with RTLD_LOCAL, as Python
 * opens its extensions. The library is never closed, since its functions are kept. */
void *find_cublas(const void *caller, int major) {
    void *symbol = symbol_seen_from(caller, major);
    return open_library_at(symbol != NULL ? symbol : symbol_in_any(major));
}
