#include "ptx/runtime/registry.h"

#include <stdlib.h>
#include <string.h>

#include "ptx/runtime/runtime.h"

/* NVIDIA does not document a fat binary. These are the fields that are needed to find its PTX. */
typedef struct fat_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t content_bytes;
} fat_header;

typedef struct fat_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t content_bytes;
} fat_entry;
enum { KIND_PTX = 1 };

typedef struct fat_wrapper {
    int magic, version;
    const fat_header *header;
} fat_wrapper;

typedef struct fat_binary {
    const fat_header *header;
    char *ptx; /* NULL until it is first used, and then empty if there is none to read */
    module module;
    struct fat_binary *next;
} fat_binary;

typedef struct registered_variable {
    const void *symbol;
    const char *name;
    fat_binary *binary;
} registered_variable;

registered_kernel *registered_kernels;
static fat_binary *binaries;
static registered_variable *variables;
static int variable_count;

/* nvcc's stubs call these, under names that C reserves. */
void *register_binary(const fat_wrapper *wrapper) __asm__("__cudaRegisterFatBinary");
void end_registering(void *binary) __asm__("__cudaRegisterFatBinaryEnd");
void unregister_binary(void *binary) __asm__("__cudaUnregisterFatBinary");
void register_kernel(void *binary, const void *handle, const char *unused,
                     const char *name) __asm__("__cudaRegisterFunction");
void register_variable(void *binary, const void *symbol, const char *unused,
                       const char *name) __asm__("__cudaRegisterVar");

void *register_binary(const fat_wrapper *wrapper) {
    fat_binary *b = allocate_array(1, sizeof *b);
    *b = (fat_binary){wrapper->header, .next = binaries};
    return binaries = b;
}

void end_registering(void *binary) {
    (void)binary;
}

void unregister_binary(void *binary) {
    (void)binary;
}

void register_kernel(void *binary, const void *handle, const char *unused, const char *name) {
    (void)unused;
    registered_kernel *k = allocate_array(1, sizeof *k);
    *k = (registered_kernel){handle, name, binary, .next = registered_kernels};
    registered_kernels = k;
}

void register_variable(void *binary, const void *symbol, const char *unused, const char *name) {
    (void)unused;
    APPEND(variables, variable_count, (registered_variable){symbol, name, binary});
}

/* Compressed PTX does not start with its first directive. */
static char *copy_of_ptx(const fat_header *header) {
    const char *at = (const char *)header + header->header_bytes, *end = at + header->content_bytes;
    while (at < end) {
        const fat_entry *entry = (const fat_entry *)at;
        at += entry->header_bytes;
        char *text = strndup(at, entry->kind == KIND_PTX ? entry->content_bytes : 0);
        if (token_is(lexer_at(text).next, ".version")) return text;
        free(text);
        at += entry->content_bytes;
    }
    return strdup("");
}

static const module *module_of(fat_binary *b) {
    module *m = &b->module;
    if (b->ptx != NULL) return m;
    b->ptx = copy_of_ptx(b->header);
    *m = read_module(b->ptx);
    for (variable *v = m->variables; v < m->variables + m->variable_count; v++) {
        array *a = v->space == SPACE_SHARED ? NULL : allocate_global("", v->bytes);
        if (a == NULL) continue;
        a->space = v->space;
        name_variable(a, v);
        v->address = a->address;
        initialise_variable(m, v, a->data);
    }
    return m;
}

registered_kernel *load_kernel_at(const void *handle, cudaError_t *error) {
    registered_kernel *k = registered_kernels;
    while (k != NULL && k->handle != handle) k = k->next;
    *error = k != NULL ? cudaSuccess : note_error(cudaErrorInvalidDeviceFunction);
    if (k == NULL || k->is_loaded) return k;

    const module *m = module_of(k->binary);
    const function *source = find_function(m, lexer_at(k->name).next);
    if (source == NULL) {
        *error = refuse_as_unsupported("a kernel that is not in the file, but in a library");
        return NULL;
    }
    k->kernel = load_kernel_code(m, source);
    k->resources = resources_of(k->name, &k->kernel.program);
    k->most_dynamic_shared_bytes = DEFAULT_SHARED_BYTES - k->resources.shared_bytes;
    k->is_loaded = true;
    return k;
}

array *array_of_symbol(const void *symbol) {
    for (const registered_variable *r = variables; r < variables + variable_count; r++) {
        if (r->symbol != symbol) continue;
        const variable *v = find_variable(module_of(r->binary), lexer_at(r->name).next);
        return v != NULL ? global_array_at(v->address) : NULL;
    }
    return NULL;
}
