#include "core/loader.h"

#include <dlfcn.h>
#include <library_types.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct library_kind {
    const char *name;
    const char *marker; /* a function that every version has, and the drop-in does not */
    const char *get_property;
};

const library_kind CUBLAS = {"libcublas", "cublasGetStream_v2", "cublasGetProperty"};
const library_kind CUBLASLT = {"libcublasLt", "cublasLtMatmulAlgoCheck", "cublasLtGetProperty"};

static void *open_loaded(const char *path) {
    return path != NULL ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void *open_library_at(const void *address) {
    Dl_info place;
    return address != NULL && dladdr(address, &place) != 0 ? open_loaded(place.dli_fname) : NULL;
}

static int major_version_in(const library_kind *kind, void *library) {
    int (*get_property)(libraryPropertyType, int *) = NULL;
    *(void **)&get_property = dlsym(library, kind->get_property);
    int major = 0;
    if (get_property != NULL) get_property(MAJOR_VERSION, &major);
    return major;
}

static void *symbol_in(const library_kind *kind, void *scope, int major) {
    if (major == 0) return dlsym(scope, kind->marker);
    char version[32];
    snprintf(version, sizeof version, "%s.so.%d", kind->name, major);
    return dlvsym(scope, kind->marker, version);
}

/* Like the dynamic loader, this prefers a copy in the global scope to the one that the caller
 * links, if their symbol versions match. */
static void *symbol_seen_from(const library_kind *kind, const void *caller, int major) {
    void *library = open_library_at(caller);
    if (library == NULL) return symbol_in(kind, RTLD_DEFAULT, major);
    void *local = symbol_in(kind, library, major);
    void *global =
        symbol_in(kind, RTLD_DEFAULT, major != 0 ? major : major_version_in(kind, library));
    dlclose(library);
    return global != NULL ? global : local;
}

/* A wheel's own copy may be named like libcublas-1a2b3c4d.so.12. */
static bool is_named_as(const library_kind *kind, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash != NULL ? slash + 1 : path;
    const size_t length = strlen(kind->name);
    return strncmp(name, kind->name, length) == 0 && (name[length] == '.' || name[length] == '-');
}

bool is_inside(const library_kind *kind, const void *address) {
    Dl_info place;
    return dladdr(address, &place) != 0 && is_named_as(kind, place.dli_fname);
}

typedef struct search {
    const library_kind *kind;
    int to_skip;
    const char *path;
} search;

static int note_if_wanted(struct dl_phdr_info *library, size_t size, void *state) {
    (void)size;
    search *s = state;
    if (!is_named_as(s->kind, library->dlpi_name) || s->to_skip-- > 0) return 0;
    s->path = library->dlpi_name;
    return 1;
}

/* NULL past the last. */
static const char *loaded_copy(const library_kind *kind, int index) {
    search s = {kind, index};
    dl_iterate_phdr(note_if_wanted, &s);
    return s.path;
}

bool is_loaded(const library_kind *kind) {
    return loaded_copy(kind, 0) != NULL;
}

/* For when a tail call has hidden the caller's address. */
static void *symbol_in_any(const library_kind *kind, int major) {
    void *symbol = NULL;
    for (int i = 0; symbol == NULL && loaded_copy(kind, i) != NULL; i++) {
        void *library = open_loaded(loaded_copy(kind, i));
        if (library == NULL) continue;
        symbol = symbol_in(kind, library, major);
        dlclose(library);
    }
    return symbol;
}

/* RTLD_NEXT alone would not do: it does not search libraries opened with RTLD_LOCAL, as Python
 * opens its extensions. The library is never closed, since its functions are kept. */
void *find_library(const library_kind *kind, const void *caller, int major) {
    void *symbol = symbol_seen_from(kind, caller, major);
    return open_library_at(symbol != NULL ? symbol : symbol_in_any(kind, major));
}
