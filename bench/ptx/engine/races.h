/* Finding races. Each word remembers its latest writes and reads, and an access races with
 * one of those unless some synchronisation lies between them. So the order in which the warps
 * happen to run does not matter. */
#pragma once
#include "ptx/engine/launch.h"

/* The log of the size of the program's narrowest store, up to 4 bytes. */
int word_shift_of(const program *p);

/* `value` is what a write is about to store, or NULL for a read. */
void check_access(const step *s, unsigned lane, array *a, int64_t offset, int bytes,
                  const void *value);

/* A cp.async is a write that lasts until its thread waits for it. */
void end_copy(const launch *l, const async_copy *c, uint32_t time);

/* Volatile, atomic, or with a memory order. Two such accesses do not race. */
static inline bool is_strong(const instruction *i) {
    return i->opcode == OP_ATOM || i->opcode == OP_RED || HAS(i, volatile) || HAS(i, relaxed) ||
           HAS(i, acquire) || HAS(i, release);
}

/* The kinds of synchronisation. */
void begin_block_order(launch *l);
void order_block(launch *l);
void order_lanes(const step *s);
void release_to(launch *l, const warp *w, vector_clock *clock);
void acquire_from(warp *w, const vector_clock *clock);

void order_by_fence(const step *s);

/* After a strong access, which may be to a flag that hands data over. */
void order_by_flag(const step *s, bool reads, bool writes);
