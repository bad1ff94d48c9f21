/* From a warp's addresses to their data, with every check on the way. */
#pragma once
#include <string.h>

#include "ptx/engine/trace.h"

/* One request: each active lane accesses `bytes` at its own address. */
typedef struct request {
    lanes addresses;
    lane_mask active;
    int bytes, element_bytes; /* the second is for naming an index */
    direction direction;
    /* Filled in by find_data. */
    char *data[WARP_SIZE];
    array *arrays[WARP_SIZE];
} request;

/* Sets the addresses from an operand. Those in shared memory may be of 32 bits. */
void read_addresses(const step *s, int operand_index, bool is_shared, request *r);

/* Stops the launch at an access that is misaligned, or outside every array and guard band. */
void find_data(const step *s, request *r);

/* These two look for races if the call does. A store is checked before it is made. */
void check_loads(const step *s, const request *r);
void check_store(const step *s, const request *r, unsigned lane, const void *value);

/* NULL if the address is in no array's window. */
array *array_at(const launch *l, uint64_t address);

/* Every value that moves between registers and memory goes through this, so that it is traced. */
static inline void move_value(const step *s, void *to, const void *from, int bytes) {
    if (is_tracing(s)) trace_copy(to, from, bytes);
    if (bytes == sizeof(float)) /* a constant size needs no call */
        memmove(to, from, sizeof(float));
    else if (bytes == sizeof(uint64_t))
        memmove(to, from, sizeof(uint64_t));
    else
        memmove(to, from, bytes);
}

/* Those bytes of what the lane has asked for. */
static inline void load_value(const step *s, const request *r, unsigned lane, void *to, int at,
                              int bytes) {
    move_value(s, to, r->data[lane] + at, bytes);
    if (!is_tracing(s)) return;
    const array *a = r->arrays[lane];
    trace_load(s, lane, to, bytes, a, (int64_t)(r->addresses[lane] - a->address) + at);
}
