/* cp.async. The data moves at once, but counts as in flight until its thread waits for it. */
#include "ptx/engine/counters.h"
#include "ptx/engine/instructions.h"
#include "ptx/engine/races.h"
#include "ptx/engine/sites.h"
#include "ptx/engine/trace.h"

enum { MOST_BYTES = 16 };

/* The fourth operand is a size, or says to read nothing. The rest of the copy is zeros. */
static int bytes_to_read(const step *s, unsigned lane, int size) {
    const instruction *i = s->instruction;
    if (i->operand_count - HAS(i, cache_hint) < 4) return size;
    if (i->operands[3].is_predicate) return predicate_of(s, 3, lane) ? 0 : size;
    const uint32_t asked = (uint32_t)operand_of(s, 3)[lane];
    return asked < (uint32_t)size ? (int)asked : size;
}

/* A part of a copy may end where its array does, so it is checked a float at a time. */
static void read_part(const step *s, const request *whole, unsigned lane, int bytes, char *value) {
    request part = {.active = 1u << lane, .direction = LOADS};
    part.bytes = part.element_bytes = bytes % 4 == 0 ? 4 : 1;
    for (int at = 0; at < bytes; at += part.bytes) {
        part.addresses[lane] = whole->addresses[lane] + at;
        find_data(s, &part);
        check_loads(s, &part);
        load_value(s, &part, lane, value + at, 0, part.bytes);
    }
}

void run_async_copy(const step *s) {
    const uint64_t size = operand_of(s, 2)[first_lane(s->active)];
    if (size != 4 && size != 8 && size != MOST_BYTES) stop_as_unsupported(s, NULL);
    request to = {.active = s->active, (int)size, sizeof(float), STORES};
    request from = {.active = 0, (int)size, sizeof(float), LOADS};
    read_addresses(s, 0, true, &to);
    read_addresses(s, 1, false, &from);
    FOR_LANES(lane, s->active)
    from.active |= (lane_mask)(bytes_to_read(s, lane, to.bytes) == to.bytes) << lane;
    find_data(s, &from);
    find_data(s, &to);
    check_loads(s, &from);
    count_request(s, &from);
    count_request(s, &to);
    s->launch->call->async_copies++;

    warp *w = s->warp;
    FOR_LANES(lane, s->active) {
        _Alignas(float) char value[MOST_BYTES] = {0};
        if (is_tracing(s)) trace_forget(value, sizeof value);
        if ((from.active >> lane & 1) != 0)
            load_value(s, &from, lane, value, 0, to.bytes);
        else
            read_part(s, &from, lane, bytes_to_read(s, lane, to.bytes), value);
        check_store(s, &to, lane, value);
        move_value(s, to.data[lane], value, to.bytes);
        if (!s->launch->call->settings.checks_races) continue;
        array *a = to.arrays[lane];
        APPEND(w->copies, w->copy_count,
               (async_copy){a, (int64_t)(to.addresses[lane] - a->address), to.bytes, (int)lane,
                            w->committed[lane]});
    }
}

void run_commit(const step *s) {
    FOR_LANES(lane, s->active) s->warp->committed[lane]++;
}

/* wait_group leaves the latest groups pending. wait_all takes even the copies that are in none. */
void run_wait(const step *s) {
    const int pending = s->instruction->operand_count == 0 ? -1 : (uint16_t)operand_of(s, 0)[0];
    warp *w = s->warp;
    int kept = 0;
    for (int n = 0; n < w->copy_count; n++) {
        const async_copy *c = &w->copies[n];
        if ((s->active >> c->lane & 1) != 0 && c->group < w->committed[c->lane] - pending)
            end_copy(s->launch, c, s->launch->now);
        else
            w->copies[kept++] = *c;
    }
    w->copy_count = kept;
}
