/* What each kind of instruction does. Each of these runs one step. */
#pragma once
#include <string.h>

#include "ptx/engine/launch.h"

/* integers.c */
void run_move(const step *s); /* also selp */
void run_integer(const step *s);

/* reals.c */
void run_real(const step *s);
void run_conversion(const step *s);
void run_comparison(const step *s);

/* loads.c */
void run_load(const step *s);
void run_store(const step *s);
void run_atomic(const step *s);
void run_isspacep(const step *s);

/* async_copies.c */
void run_async_copy(const step *s);
void run_commit(const step *s);
void run_wait(const step *s);

/* collectives.c */
void run_shuffle(const step *s);
void run_vote(const step *s);
void run_redux(const step *s);
void run_match(const step *s);

/* matrices.c */
void run_ldmatrix(const step *s);
void run_fragment_access(const step *s);
void run_mma(const step *s);

/* printing.c */
void run_printf(const step *s);
_Noreturn void run_failed_assert(const step *s);

/* An integer of that type, in 64 bits. */
static inline uint64_t extend(uint64_t bits, type t) {
    const uint64_t top = UINT64_C(1) << (t.bits - 1), sign = t.kind == TYPE_SIGNED ? top : 0;
    return ((bits & (2 * top - 1)) ^ sign) - sign;
}

static inline bool is_less(uint64_t a, uint64_t b, type t) {
    return t.kind == TYPE_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

static inline void write_lanes(const step *s, uint64_t *to, const lanes values) {
    if (s->active == ALL_LANES)
        memmove(to, values, sizeof(lanes));
    else
        FOR_LANES(lane, s->active) to[lane] = values[lane];
}

/* The integer operation that an atom, a red or a redux names, on extended values. */
uint64_t combine_integers(const instruction *i, uint64_t old, uint64_t value);
