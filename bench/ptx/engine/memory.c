#include "ptx/engine/memory.h"

#include <inttypes.h>

#include "ptx/engine/races.h"
#include "ptx/engine/sites.h"

array *array_at(const launch *l, uint64_t address) {
    const uint64_t window = address >> WINDOW_BITS;
    if (window - 1 < (uint64_t)l->program->variable_count) return &l->arrays[window - 1];
    return global_array_at(address);
}

void read_addresses(const step *s, int operand_index, bool is_shared, request *r) {
    const uint64_t *base = operand_of(s, operand_index), kept = is_shared ? UINT32_MAX : UINT64_MAX;
    const uint64_t offset = s->instruction->operands[operand_index].offset;
    for (int lane = 0; lane < WARP_SIZE; lane++) r->addresses[lane] = (base[lane] + offset) & kept;
}

static const char *verb_of(const request *r) {
    return r->direction == STORES ? "writes" : "reads";
}

static _Noreturn void stop_as_illegal(const step *s, const request *r, unsigned lane,
                                      const array *a) {
    const uint64_t address = r->addresses[lane];
    const char *where = address < 1 << WINDOW_BITS ? "a null pointer" : "an address in no array";
    if (a != NULL) where = "memory that was freed";
    diagnose(stop_of(s), FLAW_FAULT, s->instruction->at.line,
             "it makes an illegal memory access, to %s", where);
    add_step(stop_of(s), s, lane, message_of("%s at 0x%" PRIx64, verb_of(r), address).text);
    if (a == NULL && address >= 1 << WINDOW_BITS)
        explain(&stop_of(s)->advice, "Is it a pointer to the host's memory, or is an index used "
                                     "before it is set?");
    stop_launch(s->launch);
}

static _Noreturn void stop_as_misaligned(const step *s, const request *r, unsigned lane,
                                         const array *a, int64_t offset) {
    diagnosis *d = stop_of(s);
    diagnose(d, FLAW_FAULT, s->instruction->at.line, "it %s %d bytes of %s at a misaligned address",
             verb_of(r), r->bytes, a->name);
    const message start = a->ld > 0 ? element_name(a, offset, sizeof(float))
                                    : message_of("byte %" PRId64 " of %s", offset, a->name);
    add_step(d, s, lane,
             message_of("%s from %.150s on, which is %d bytes past a multiple of %d", verb_of(r),
                        start.text, (int)(r->addresses[lane] % r->bytes), r->bytes)
                 .text);
    explain(
        &d->advice,
        "An access of %d bytes must start on a multiple of %d, which every row does only if the "
        "rows are a multiple of %d bytes long, with any padding.",
        r->bytes, r->bytes, r->bytes);
    stop_launch(s->launch);
}

static void describe_stray(const step *s, const request *r, unsigned lane, const array *a,
                           int64_t offset, diagnosis *d) {
    const int size = a->ld > 0 ? (int)sizeof(float) : r->element_bytes;
    if (offset >= 0 && offset < a->bytes) offset = a->bytes; /* it is only its end that is out */
    diagnose(d, FLAW_OUT_OF_BOUNDS, s->instruction->at.line, "it %s %s of %s", verb_of(r),
             offset < 0 ? "before the start" : "past the end", a->name);
    add_step(d, s, lane,
             message_of("%s %.150s, which has %" PRId64, verb_of(r),
                        element_name(a, offset, size).text, a->bytes / size)
                 .text);
    if (a->space == SPACE_SHARED && s->launch->program->variables[a - s->launch->arrays].is_dynamic)
        explain(&d->advice, "Its size is the third number in <<< >>>, in bytes.");
}

/* An access to a guard band is made, so that the experiments see what they would on a GPU. */
static void check_bounds(const step *s, const request *r, unsigned lane, const array *a,
                         int64_t offset) {
    diagnosis *stray = &s->launch->call->found.stray[r->direction];
    if (offset < -a->band_bytes || offset + r->bytes > a->bytes + a->band_bytes) {
        describe_stray(s, r, lane, a, offset, stop_of(s));
        if (a->space == SPACE_GLOBAL) stop_of(s)->flaw = FLAW_FAULT; /* as it may on a GPU */
        stop_launch(s->launch);
    }
    if (stray->flaw != FLAW_NONE) return;
    /* An aligned vector that holds any of a matrix cannot fault. Using the rest is found as NaN. */
    const int needed = r->direction == LOADS ? 1 : r->bytes;
    if (offset + r->bytes < needed || offset + needed > a->bytes) {
        describe_stray(s, r, lane, a, offset, stray);
    } else if (r->direction == STORES && a->is_input) {
        diagnose(stray, FLAW_WRITES_INPUT, 0, "it writes to its input %s", a->name);
        add_step(stray, s, lane, message_of("writes %.200s", element_name(a, offset, 4).text).text);
    }
}

static void find_data_of_lane(const step *s, request *r, unsigned lane) {
    array *a = array_at(s->launch, r->addresses[lane]);
    if (a == NULL || a->data == NULL) stop_as_illegal(s, r, lane, a);
    const int64_t offset = (int64_t)(r->addresses[lane] - a->address);
    if (r->addresses[lane] % r->bytes != 0) stop_as_misaligned(s, r, lane, a, offset);
    check_bounds(s, r, lane, a, offset);
    r->arrays[lane] = a;
    r->data[lane] =
        a->data + offset + (a->space == SPACE_LOCAL ? thread_of(s->warp, lane) * a->bytes : 0);
}

void find_data(const step *s, request *r) {
    if (r->active == 0) return;
    /* Nearly always, the lanes are all well inside one array. */
    array *a = array_at(s->launch, r->addresses[first_lane(r->active)]);
    const bool is_plain = a != NULL && a->data != NULL && a->bytes >= r->bytes &&
                          !(a->is_input && r->direction == STORES);
    if (!is_plain) {
        FOR_LANES(lane, r->active) find_data_of_lane(s, r, lane);
        return;
    }
    const uint64_t first = a->address, last = a->bytes - r->bytes, misalignment = r->bytes - 1;
    const int64_t stride = a->space == SPACE_LOCAL ? a->bytes : 0;
    char *data = a->data + thread_of(s->warp, 0) * stride;
    FOR_LANES(lane, r->active) {
        const uint64_t address = r->addresses[lane];
        if (address - first <= last && (address & misalignment) == 0) {
            r->arrays[lane] = a;
            r->data[lane] = data + lane * stride + (address - first);
        } else {
            find_data_of_lane(s, r, lane);
        }
    }
}

static inline void check_lane(const step *s, const request *r, unsigned lane, const void *value) {
    array *a = r->arrays[lane];
    const int64_t offset = (int64_t)(r->addresses[lane] - a->address);
    const bool is_writable = a->space == SPACE_SHARED || (a->space == SPACE_GLOBAL && !a->is_input);
    if (is_writable && offset >= 0 && offset + r->bytes <= a->bytes)
        check_access(s, lane, a, offset, r->bytes, value);
}

void check_loads(const step *s, const request *r) {
    if (!s->launch->call->settings.checks_races) return;
    FOR_LANES(lane, r->active) check_lane(s, r, lane, NULL);
}

void check_store(const step *s, const request *r, unsigned lane, const void *value) {
    launch *l = s->launch;
    if (r->arrays[lane]->space == SPACE_GLOBAL) {
        l->changed_global |= memcmp(r->data[lane], value, r->bytes) != 0;
        l->has_progressed |= r->addresses[lane] > l->furthest_store;
        if (r->addresses[lane] > l->furthest_store) l->furthest_store = r->addresses[lane];
    }
    if (s->launch->call->settings.checks_races) check_lane(s, r, lane, value);
}
