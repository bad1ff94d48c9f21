/* Device memory. Each array lies alone in a wide window of addresses, so a stray one names it. */
#pragma once
#include "ptx/parser/module.h"

typedef struct array {
    char name[80]; /* as a message has it */
    uint64_t address;
    char *data; /* NULL once it is freed. A local array has one copy for each thread */
    int64_t bytes;
    int64_t band_bytes; /* on either side, which can be accessed, but should not be */
    int64_t ld;         /* in floats, if it is A, B or C */
    state_space space;
    bool is_input;
    struct history *history; /* for finding races; made when it is first needed */
} array;

/* What new memory and registers hold. It is NaN in every format, and no arithmetic makes it. */
enum { UNWRITTEN_BYTE = 0xff };

/* An array in global memory that has no data yet, or NULL if there are too many. The host cannot
 * follow its address, just as it cannot follow one of a GPU's. */
array *new_global_array(const char *name);

/* The array whose window holds the address, or NULL. */
array *global_array_at(uint64_t address);

/* Any array that the host can use directly, such as managed memory, has the host's address. */
void share_with_host(array *a);

void forget_histories(void);

/* The user's name for it, in quotes, from the name that the compiler gave it. */
void name_variable(array *a, const variable *v);

/* As a launcher holds it. */
static inline void *pointer_to(const array *a, size_t offset) {
    return (void *)(uintptr_t)(a->address + offset); // NOLINT(performance-no-int-to-ptr)
}
