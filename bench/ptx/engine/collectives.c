/* Shuffles, votes and reductions across a warp. */
#include "ptx/engine/instructions.h"
#include "ptx/engine/memory.h"

/* The lane that this one reads, or -1 if that is out of range. */
static int source_lane(const step *s, int lane) {
    const instruction *i = s->instruction;
    const int by = (int)(operand_of(s, 2)[lane] % WARP_SIZE);
    const int bound = (int)(operand_of(s, 3)[lane] % WARP_SIZE);
    const int segment_mask = (int)(operand_of(s, 3)[lane] / 256 % WARP_SIZE);
    const int segment = lane & segment_mask, last = segment | (bound & ~segment_mask);
    if (HAS(i, up)) return lane - by >= last ? lane - by : -1;
    int source = segment | (by & ~segment_mask);
    if (HAS(i, down)) source = lane + by;
    if (HAS(i, bfly)) source = lane ^ by;
    return source <= last ? source : -1;
}

void run_shuffle(const step *s) {
    uint32_t taken[WARP_SIZE];
    FOR_LANES(lane, s->active) {
        const int source = source_lane(s, (int)lane);
        move_value(s, &taken[lane], &operand_of(s, 1)[source >= 0 ? source : (int)lane], 4);
        element_of(s, 0, 1)[lane] = source >= 0;
        if (source < 0 || (s->active >> source & 1) != 0) continue;
        memset(&taken[lane], UNWRITTEN_BYTE, sizeof taken[lane]); /* PTX leaves it undefined */
        if (is_tracing(s)) trace_absent_lane(s, lane, &taken[lane], source);
    }
    FOR_LANES(lane, s->active) move_value(s, &operand_of(s, 0)[lane], &taken[lane], 4);
}

/* Parts of a warp may run one instruction together, each with its own mask. */
static lane_mask members_of(const step *s, unsigned lane) {
    return (lane_mask)operand_of(s, 2)[lane] & s->active;
}

void run_vote(const step *s) {
    const instruction *i = s->instruction;
    lane_mask votes = 0;
    FOR_LANES(lane, s->active) votes |= (lane_mask)predicate_of(s, 1, lane) << lane;
    FOR_LANES(lane, s->active) {
        const lane_mask members = members_of(s, lane), ayes = votes & members;
        uint64_t result = ayes == 0 || ayes == members;
        if (HAS(i, all)) result = ayes == members;
        if (HAS(i, any)) result = ayes != 0;
        operand_of(s, 0)[lane] = HAS(i, ballot) ? ayes : result;
    }
}

void run_redux(const step *s) {
    const instruction *i = s->instruction;
    const uint64_t *values = operand_of(s, 1);
    lanes results = {0};
    for (unsigned own = 0; own < WARP_SIZE; own++) {
        results[own] = extend(values[own], i->types[0]);
        FOR_LANES(lane, members_of(s, own) & ~(1u << own))
        results[own] = combine_integers(i, results[own], extend(values[lane], i->types[0]));
    }
    write_lanes(s, operand_of(s, 0), results);
}

void run_match(const step *s) {
    const type t = s->instruction->types[0];
    const uint64_t *values = operand_of(s, 1);
    lanes results = {0};
    for (unsigned own = 0; own < WARP_SIZE; own++) FOR_LANES(lane, members_of(s, own))
    results[own] |= (uint64_t)(extend(values[lane], t) == extend(values[own], t)) << lane;
    write_lanes(s, operand_of(s, 0), results);
}
