#include "ptx/engine/arrays.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/plugin.h"

/* The windows begin at 2^52, above any address of the host's. */
enum { GLOBAL_WINDOW_BITS = 44, FIRST_WINDOW = 256, MOST_ARRAYS = 1 << 14 };

static array arrays[MOST_ARRAYS];
static int array_count, shared_with_host;

static uint64_t middle_of_window(int index) {
    return (2 * (uint64_t)(FIRST_WINDOW + index) + 1) << (GLOBAL_WINDOW_BITS - 1);
}

/* A freed array's window is used again as late as possible, so that a late access is seen. */
array *new_global_array(const char *name) {
    static int next;
    for (int tries = 0; tries < MOST_ARRAYS; tries++) {
        const int index = next;
        next = (next + 1) % MOST_ARRAYS;
        if (index < array_count && arrays[index].data != NULL) continue;
        if (index == array_count) array_count++;
        arrays[index] = (array){.space = SPACE_GLOBAL, .address = middle_of_window(index)};
        snprintf(arrays[index].name, sizeof arrays[index].name, "%s", name);
        return &arrays[index];
    }
    return NULL;
}

array *global_array_at(uint64_t address) {
    const uint64_t index = (address >> GLOBAL_WINDOW_BITS) - FIRST_WINDOW;
    if (index < (uint64_t)array_count) return &arrays[index];
    for (int i = 0; i < array_count && shared_with_host > 0; i++)
        if (arrays[i].data != NULL && address - arrays[i].address < (uint64_t)arrays[i].bytes)
            return &arrays[i];
    return NULL;
}

void share_with_host(array *a) {
    a->address = (uintptr_t)a->data;
    shared_with_host++;
}

void forget_histories(void) {
    for (array *a = arrays; a < arrays + array_count; a++) {
        free(a->history);
        a->history = NULL;
    }
}

void name_variable(array *a, const variable *v) {
    if (v->space == SPACE_LOCAL || v->space == SPACE_PARAMETER) { /* nvcc keeps no names of these */
        snprintf(a->name, sizeof a->name, "%s",
                 v->space == SPACE_LOCAL ? "the thread's local arrays" : "a parameter");
        return;
    }
    char *mangled = strndup(v->name.text, v->name.length);
    char *readable = strncmp(mangled, "_Z", 2) == 0 ? demangle(mangled, NULL, NULL, NULL) : NULL;
    const char *name = readable != NULL ? readable : mangled, *colon = strrchr(name, ':');
    snprintf(a->name, sizeof a->name, "`%.70s`", colon != NULL ? colon + 1 : name);
    free(readable);
    free(mangled);
}
