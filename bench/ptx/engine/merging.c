#include "ptx/engine/merging.h"

#include <stdlib.h>

#include "ptx/engine/races.h"

enum { REACH = 3 }; /* the widest access is of four floats */

static bool is_shared_float(const instruction *i) {
    return (i->opcode == OP_LD || i->opcode == OP_ST) && HAS(i, shared) && !is_strong(i) &&
           i->width == 1 && i->types[0].bits == 32;
}

static const operand *address_of(const instruction *i) {
    return &i->operands[i->opcode == OP_LD];
}

/* Whether the access cannot be moved past the other instruction. */
static bool is_held_by(const instruction *access, const instruction *other) {
    if (other->is_target || other->opcode >= OP_BAR || other->opcode == OP_SYNCWARP) return true;
    if (HAS(other, shared) && other->opcode != access->opcode) return true;
    return other->opcode != OP_ST &&
           other->operands[0].registers[0] == address_of(access)->registers[0];
}

unsigned char *find_neighbours(const program *p) {
    unsigned char *neighbours = allocate_zeros(p->length, 1);
    for (int first = 0; first < p->length; first++) {
        const instruction *i = &p->code[first];
        if (!is_shared_float(i)) continue;
        neighbours[first] |= 1 << REACH;
        for (int second = first + 1; second < p->length; second++) {
            const instruction *j = &p->code[second];
            if (is_held_by(i, j)) break;
            if (!is_shared_float(j) || j->guard != i->guard ||
                address_of(j)->registers[0] != address_of(i)->registers[0])
                continue;
            const int apart = (int)((uint64_t)address_of(j)->offset - address_of(i)->offset) / 4;
            if (abs(apart) > REACH) continue;
            neighbours[first] |= 1 << (REACH + apart);
            neighbours[second] |= 1 << (REACH - apart);
        }
    }
    return neighbours;
}

int merged_bytes(const step *s, const request *r) {
    const unsigned present =
        s->launch->kernel->neighbours[s->instruction - s->launch->program->code];
    for (unsigned floats = 4; floats > 1 && present != 0; floats /= 2) {
        const unsigned place = r->addresses[first_lane(r->active)] / 4 % floats;
        const unsigned needed = ((1u << floats) - 1) << (REACH - place);
        bool merges = (present & needed) == needed;
        FOR_LANES(lane, r->active) merges &= r->addresses[lane] / 4 % floats == place;
        if (merges) return place == 0 ? 4 * (int)floats : 0;
    }
    return r->bytes;
}
