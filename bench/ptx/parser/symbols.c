#include "ptx/parser/symbols.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_REGISTERS = 1 << 20 };

int register_of_constant(program *p, uint64_t value) {
    for (int i = p->constant_count - 1; i >= 0; i--)
        if (p->constants[i].value == value) return p->constants[i].held_in;
    APPEND(p->constants, p->constant_count, (constant){p->register_count, value});
    return p->register_count++;
}

bool declare_registers(symbols *s, token name, int count, bool is_predicate) {
    program *p = s->program;
    if (count >= MOST_REGISTERS - p->register_count) return false;
    APPEND(s->at, s->count, (symbol){name, count, p->register_count, -1, is_predicate});
    p->register_count += count > 0 ? count : 1;
    return true;
}

static bool add_variable(program *p, const variable *v) {
    if (p->variable_count == MOST_WINDOWS - 1 || v->bytes > 1 << (WINDOW_BITS - 1)) return false;
    APPEND(p->variables, p->variable_count, *v);
    return true;
}

static symbol symbol_of_variable(program *p, token name, int index) {
    return (symbol){name, 0, register_of_constant(p, address_of_variable(index)), index};
}

bool declare_variable(symbols *s, const variable *v) {
    program *p = s->program;
    if (!add_variable(p, v)) return false;
    APPEND(s->at, s->count, symbol_of_variable(p, v->name, p->variable_count - 1));
    return true;
}

static bool look_up_in_module(program *p, token name, symbol *found) {
    const variable *v = find_variable(p->module, name);
    if (v == NULL) return false;
    if (v->space != SPACE_SHARED) {
        *found = (symbol){name, 0, register_of_constant(p, v->address), -1};
        return true;
    }
    /* Every extern __shared__ array is the same memory. */
    int index = 0;
    while (index < p->variable_count && p->variables[index].name.text != v->name.text &&
           !(v->is_dynamic && p->variables[index].is_dynamic))
        index++;
    if (index == p->variable_count && !add_variable(p, v)) return false;
    *found = symbol_of_variable(p, name, index);
    return true;
}

static int special_register_named(program *p, token name) {
    static const char *const names[SPECIAL_REGISTERS] = {"",
                                                         "_",
                                                         "%tid.x",
                                                         "%tid.y",
                                                         "%tid.z",
                                                         "%ntid.x",
                                                         "%ntid.y",
                                                         "%ntid.z",
                                                         "%ctaid.x",
                                                         "%ctaid.y",
                                                         "%ctaid.z",
                                                         "%nctaid.x",
                                                         "%nctaid.y",
                                                         "%nctaid.z",
                                                         "%laneid",
                                                         "%warpid",
                                                         "%lanemask_eq",
                                                         "%lanemask_lt",
                                                         "%lanemask_le",
                                                         "%lanemask_gt",
                                                         "%lanemask_ge",
                                                         "%dynamic_smem_size",
                                                         "%clock64"};
    for (int i = REGISTER_SINK; i < SPECIAL_REGISTERS; i++)
        if (token_is(name, names[i])) return i;
    if (token_is(name, "%clock") || token_is(name, "%globaltimer")) return REGISTER_CLOCK;
    return token_is(name, "WARP_SZ") ? register_of_constant(p, WARP_SIZE) : -1;
}

bool look_up(const symbols *s, token name, symbol *found) {
    token stem = name;
    while (stem.length > 0 && isdigit((unsigned char)stem.text[stem.length - 1])) stem.length--;
    const long number = stem.length < name.length ? strtol(stem.text + stem.length, NULL, 10) : -1;
    for (int i = s->count - 1; i >= 0; i--) {
        *found = s->at[i];
        if (found->count == 0 && same_token(found->name, name)) return true;
        if (number >= 0 && number < found->count && same_token(found->name, stem)) {
            found->first += (int)number;
            return true;
        }
    }
    *found = (symbol){name, 0, special_register_named(s->program, name), -1};
    return found->first >= 0 || look_up_in_module(s->program, name, found);
}
