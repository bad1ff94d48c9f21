/* Moves, and arithmetic on integers and bits. */
#include "ptx/engine/instructions.h"
#include "ptx/engine/memory.h"
#include "ptx/engine/sites.h"
#include "ptx/engine/trace.h"

/* mov packs a vector into a register, or unpacks it. */
static void repack(const step *s) {
    const instruction *i = s->instruction;
    const bool packs = i->operands[1].count > 1;
    const int count = i->operands[packs].count, size = bytes_of(i->types[0]) / count;
    FOR_LANES(lane, s->active) {
        char *whole = (char *)&operand_of(s, !packs)[lane];
        for (int e = 0; e < count; e++, whole += size) {
            uint64_t *part = &element_of(s, packs, e)[lane];
            move_value(s, packs ? whole : (char *)part, packs ? (char *)part : whole, size);
        }
    }
}

void run_move(const step *s) {
    const instruction *i = s->instruction;
    uint64_t *to = operand_of(s, 0);
    if (i->operands[0].count > 1 || i->operands[1].count > 1) {
        repack(s);
    } else if (i->opcode == OP_MOV && !is_tracing(s)) {
        write_lanes(s, to, operand_of(s, 1));
    } else {
        FOR_LANES(lane, s->active) {
            const uint64_t *from =
                &operand_of(s, i->opcode == OP_MOV || predicate_of(s, 3, lane) ? 1 : 2)[lane];
            if (is_tracing(s)) trace_copy(&to[lane], from, sizeof *from);
            to[lane] = *from;
        }
    }
}

static uint64_t high_product(uint64_t a, uint64_t b, type t) {
    __extension__ typedef __int128 int128;
    __extension__ typedef unsigned __int128 uint128;
    const uint128 whole =
        t.kind == TYPE_SIGNED ? (uint128)((int128)(int64_t)a * (int64_t)b) : (uint128)a * b;
    return (uint64_t)(whole >> t.bits);
}

/* A GPU does not trap on these, and gives all ones for a division by 0. */
static uint64_t divide(uint64_t a, uint64_t b, type t, bool for_remainder) {
    if (b == 0) return UINT64_MAX;
    if (t.kind != TYPE_SIGNED) return for_remainder ? a % b : a / b;
    if (b == UINT64_MAX) return for_remainder ? 0 : -a;
    return (uint64_t)(for_remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint32_t by, type t) {
    if (t.kind == TYPE_SIGNED) return (uint64_t)((int64_t)a >> (by < 63 ? by : 63));
    return by < 64 ? a >> by : 0;
}

static uint64_t low_bits(uint32_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t extract_field(uint64_t a, uint8_t first, uint8_t length, type t) {
    if (length == 0) return 0;
    return extend(shift_right(a, first, t), (type){t.kind, length < 64 ? length : 64});
}

static uint64_t insert_field(uint64_t field, uint64_t into, uint8_t first, uint8_t length) {
    if (first >= 64) return into;
    const uint64_t mask = low_bits(length) << first;
    return (into & ~mask) | (field << first & mask);
}

static uint64_t funnel_shift(const instruction *i, uint64_t pair, uint32_t by) {
    by = HAS(i, clamp) ? (by < 32 ? by : 32) : by % 32;
    return HAS(i, l) ? pair << by >> 32 : pair >> by;
}

static uint64_t permute(uint64_t pair, uint64_t selectors) {
    uint64_t result = 0;
    for (int byte = 0; byte < 4; byte++, selectors >>= 4) {
        uint64_t picked = pair >> 8 * (selectors & 7) & 0xff;
        if ((selectors & 8) != 0) picked = picked >> 7 ? 0xff : 0;
        result |= picked << 8 * byte;
    }
    return result;
}

static uint64_t reverse(uint64_t a, int bits) {
    uint64_t result = 0;
    for (int bit = 0; bit < bits; bit++) result |= (a >> bit & 1) << (bits - 1 - bit);
    return result;
}

static uint64_t leading_zeros(uint64_t a, int bits) {
    return a == 0 ? bits : __builtin_clzll(a) - (64 - bits);
}

/* The operations that are too rare to need a loop each. */
static uint64_t compute(const step *s, unsigned lane) {
    const instruction *i = s->instruction;
    const type t = i->types[0];
    const uint64_t a = extend(operand_of(s, 1)[lane], t), b = extend(operand_of(s, 2)[lane], t);
    const uint64_t c = operand_of(s, 3)[lane];
    const uint32_t count = (uint32_t)operand_of(s, 2)[lane];
    switch (i->opcode) {
    case OP_MUL:
    case OP_MAD: return high_product(a, b, t) + c;
    case OP_DIV:
    case OP_REM: return divide(a, b, t, i->opcode == OP_REM);
    case OP_NEG: return -a;
    case OP_ABS: return is_less(a, 0, t) ? -a : a;
    case OP_MIN: return is_less(a, b, t) ? a : b;
    case OP_MAX: return is_less(a, b, t) ? b : a;
    case OP_NOT: return ~a;
    case OP_SHR: return shift_right(a, count, t);
    case OP_SHF: return funnel_shift(i, b << 32 | a, (uint32_t)c);
    case OP_BFE: return extract_field(a, (uint8_t)count, (uint8_t)c, t);
    case OP_BFI: return insert_field(a, b, (uint8_t)c, (uint8_t)operand_of(s, 4)[lane]);
    case OP_PRMT: return permute(b << 32 | a, c);
    case OP_POPC: return __builtin_popcountll(a);
    case OP_CLZ: return leading_zeros(a, t.bits);
    case OP_BREV: return reverse(a, t.bits);
    case OP_BFIND:
        if (a == 0) return UINT64_MAX;
        return HAS(i, shiftamt) ? leading_zeros(a, t.bits) : 63 - leading_zeros(a, 64);
    default: stop_as_unsupported(s, NULL);
    }
}

/* Floats are rounded, packed and unpacked as integers too. Gives the tag of these two bytes of the
 * result. */
static tag tag_of_part(const step *s, unsigned lane, int at) {
    const instruction *i = s->instruction;
    const char *a = (char *)&operand_of(s, 1)[lane], *b = (char *)&operand_of(s, 2)[lane];
    if (i->opcode == OP_PRMT) {
        const uint64_t byte = operand_of(s, 3)[lane] >> 4 * at & 6;
        return tag_at(byte < 4 ? a + byte : b + byte - 4);
    }
    if (i->opcode == OP_SHL || i->opcode == OP_SHR) {
        const int by = (int)(operand_of(s, 2)[lane] % 64 / 16 * 2);
        const int from = i->opcode == OP_SHL ? at - by : at + by;
        return from >= 0 && from < bytes_of(i->types[0]) ? tag_at(a + from) : 0;
    }
    if (i->opcode == OP_AND && (b[at] | b[at + 1]) == 0) return 0;
    return tag_at(a + at) != 0 ? tag_at(a + at) : tag_at(b + at);
}

static void trace_integer(const step *s) {
    const int bytes = bytes_of(s->instruction->types[0]);
    FOR_LANES(lane, s->active) {
        tag parts[sizeof(uint64_t) / 2];
        for (int at = 0; at < bytes; at += 2) parts[at / 2] = tag_of_part(s, lane, at);
        for (int at = 0; at < bytes; at += 2)
            set_tag((char *)&operand_of(s, 0)[lane] + at, 2, parts[at / 2]);
    }
}

/* A loop over all the lanes, which the compiler can vectorize. */
#define EVERY_LANE(value)                                                                          \
    for (int lane = 0; lane < WARP_SIZE; lane++) result[lane] = (value);                           \
    return true

static bool compute_all(const step *s, uint64_t *restrict result) {
    const instruction *i = s->instruction;
    const uint64_t *a = operand_of(s, 1), *b = operand_of(s, 2), *c = operand_of(s, 3);
    const type t = i->types[0];
    switch (i->opcode) {
    case OP_ADD: EVERY_LANE(a[lane] + b[lane]);
    case OP_SUB: EVERY_LANE(a[lane] - b[lane]);
    case OP_AND: EVERY_LANE(a[lane] & b[lane]);
    case OP_OR: EVERY_LANE(a[lane] | b[lane]);
    case OP_XOR: EVERY_LANE(a[lane] ^ b[lane]);
    case OP_SHL: EVERY_LANE((a[lane] << b[lane] % 64) * ((uint32_t)b[lane] < 64));
    case OP_MUL:
    case OP_MAD:
        if (HAS(i, hi)) return false;
        EVERY_LANE(extend(a[lane], t) * extend(b[lane], t) + c[lane]);
    default: return false;
    }
}

void run_integer(const step *s) {
    lanes result = {0};
    if (!compute_all(s, result)) FOR_LANES(lane, s->active) result[lane] = compute(s, lane);
    if (is_tracing(s)) trace_integer(s);
    write_lanes(s, operand_of(s, 0), result);
}

uint64_t combine_integers(const instruction *i, uint64_t old, uint64_t value) {
    if (HAS(i, add)) return old + value;
    if (HAS(i, and)) return old & value;
    if (HAS(i, or)) return old | value;
    if (HAS(i, xor)) return old ^ value;
    if (HAS(i, min) || HAS(i, max))
        return is_less(old, value, i->types[0]) == HAS(i, min) ? old : value;
    if (HAS(i, inc)) return old >= value ? 0 : old + 1;
    if (HAS(i, dec)) return old == 0 || old > value ? value : old - 1;
    return value;
}
