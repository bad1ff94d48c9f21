/* Loads, stores and atomics. */
#include "ptx/engine/counters.h"
#include "ptx/engine/formats.h"
#include "ptx/engine/instructions.h"
#include "ptx/engine/races.h"
#include "ptx/engine/sites.h"
#include "ptx/engine/trace.h"

static void prepare(const step *s, int address_operand, direction way, request *r) {
    const instruction *i = s->instruction;
    r->active = s->active;
    r->element_bytes = bytes_of(i->types[0]);
    r->bytes = r->element_bytes * i->width;
    r->direction = way;
    read_addresses(s, address_operand, HAS(i, shared), r);
    find_data(s, r);
    count_request(s, r);
}

/* A loop of these may be waiting for another thread, which must then get its turn. */
static void note_strong_access(const step *s, const request *r, bool reads, bool writes) {
    const state_space space = r->arrays[first_lane(r->active)]->space;
    if (!is_strong(s->instruction) || (space != SPACE_GLOBAL && space != SPACE_SHARED)) return;
    order_by_flag(s, reads, writes);
    s->warp->polls += reads;
    s->launch->polled_global |= reads && space == SPACE_GLOBAL;
}

void run_load(const step *s) {
    const type t = s->instruction->types[0];
    request r;
    prepare(s, 1, LOADS, &r);
    check_loads(s, &r);
    const int size = r.element_bytes;
    for (int e = 0, at = 0; at < r.bytes; e++, at += size) {
        uint64_t *to = element_of(s, 0, e);
        if (size == sizeof(uint32_t) && t.kind != TYPE_SIGNED && !is_tracing(s)) { /* most loads */
            FOR_LANES(lane, s->active) {
                uint32_t word = 0;
                memcpy(&word, r.data[lane] + at, sizeof word);
                to[lane] = word;
            }
            continue;
        }
        FOR_LANES(lane, s->active) {
            load_value(s, &r, lane, &to[lane], at, size);
            to[lane] = extend(to[lane], t); /* the register may be wider than the type */
        }
    }
    note_strong_access(s, &r, true, false);
}

void run_store(const step *s) {
    request r;
    prepare(s, 0, STORES, &r);
    const int size = r.element_bytes;
    FOR_LANES(lane, s->active) {
        char value[4 * sizeof(uint64_t)];
        for (int e = 0, at = 0; at < r.bytes; e++, at += size)
            move_value(s, value + at, &element_of(s, 1, e)[lane], size);
        check_store(s, &r, lane, value);
        move_value(s, r.data[lane], value, r.bytes);
    }
    note_strong_access(s, &r, false, true);
}

static uint64_t add_reals(const step *s, const request *r, unsigned lane, uint64_t *old,
                          const uint64_t *more) {
    const type t = s->instruction->types[0];
    const int size = t.bits / 8;
    uint64_t sums = 0;
    for (int at = 0; at < r->bytes; at += size) {
        const double sum = real_value(*old >> 8 * at, t) + real_value(*more >> 8 * at, t);
        sums |= real_bits(sum, t, TO_NEAREST_EVEN) << 8 * at;
        if (is_tracing(s))
            set_tag(r->data[lane] + at, size,
                    trace_sum(trace_operand(s, lane, old, at, size, 1).tag,
                              trace_operand(s, lane, more, at, size, 1).tag));
    }
    return sums;
}

void run_atomic(const step *s) {
    const instruction *i = s->instruction;
    const type t = i->types[0];
    const int address = i->opcode == OP_ATOM;
    if (is_real(t) && !HAS(i, add)) stop_as_unsupported(s, NULL);
    request r;
    prepare(s, address, STORES, &r);
    FOR_LANES(lane, s->active) {
        const uint64_t *given = &operand_of(s, address + 1)[lane];
        uint64_t old = 0, updated = 0;
        load_value(s, &r, lane, &old, 0, r.bytes);
        if (is_real(t))
            updated = add_reals(s, &r, lane, &old, given);
        else if (HAS(i, cas))
            updated = old == extend(*given, t) ? operand_of(s, address + 2)[lane] : old;
        else
            updated = combine_integers(i, extend(old, t), extend(*given, t));
        check_store(s, &r, lane, &updated);
        memcpy(r.data[lane], &updated, r.bytes);
        if (i->opcode == OP_ATOM) move_value(s, &operand_of(s, 0)[lane], &old, sizeof old);
    }
    /* An atomic add of floats is a sum, and no flag. */
    if (!is_real(t)) note_strong_access(s, &r, i->opcode == OP_ATOM, true);
}

void run_isspacep(const step *s) {
    const instruction *i = s->instruction;
    state_space asked = HAS(i, shared) ? SPACE_SHARED : SPACE_GLOBAL;
    if (HAS(i, local)) asked = SPACE_LOCAL;
    FOR_LANES(lane, s->active) {
        const array *a = array_at(s->launch, operand_of(s, 1)[lane]);
        operand_of(s, 0)[lane] = (a != NULL ? a->space : SPACE_GLOBAL) == asked;
    }
}
