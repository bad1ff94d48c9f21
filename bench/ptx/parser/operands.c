#include "ptx/parser/operands.h"

#include <string.h>

/* A number in a float instruction is of the last type that the mnemonic names. */
static type type_of_literals(const instruction *i) {
    const char *last = strrchr(i->mnemonic, '.');
    return last != NULL ? type_named((token){last + 1, (int)strlen(last + 1)}) : (type){TYPE_NONE};
}

static bool parse_element(lexer *l, const symbols *names, type literals, operand *o) {
    uint64_t value = 0;
    symbol found = {0};
    if (o->count == MOST_ELEMENTS) return false;
    if (is_number(l->next) || token_is(l->next, "-")) {
        if (!read_literal(l, literals, &value)) return false;
        found.first = register_of_constant(names->program, value);
    } else {
        if (l->next.kind != TOKEN_WORD || !look_up(names, l->next, &found)) return false;
        take_token(l);
    }
    o->registers[o->count++] = found.first;
    o->is_predicate = found.is_predicate;
    return true;
}

static bool parse_address(lexer *l, const symbols *names, operand *o) {
    const type integer = {TYPE_SIGNED, 64};
    if (!parse_element(l, names, integer, o)) return false;
    while (accept(l, "+") || token_is(l->next, "-")) {
        uint64_t offset = 0;
        if (!read_literal(l, integer, &offset)) return false;
        o->offset = (int64_t)((uint64_t)o->offset + offset);
    }
    return accept(l, "]");
}

/* The two results of `d|p` are read as a vector. */
static bool parse_operand(lexer *l, const symbols *names, type literals, operand *o) {
    if (accept(l, "[")) return parse_address(l, names, o);
    const bool is_vector = accept(l, "{");
    o->is_negated = accept(l, "!");
    do {
        if (!parse_element(l, names, literals, o)) return false;
    } while (accept(l, is_vector ? "," : "|"));
    return !is_vector || accept(l, "}");
}

bool parse_operands(lexer *l, const symbols *names, instruction *i) {
    if (token_is(l->next, ";")) return true;
    do {
        if (i->operand_count == MOST_OPERANDS) return false;
        if (!parse_operand(l, names, type_of_literals(i), &i->operands[i->operand_count++]))
            return false;
    } while (accept(l, ","));
    return token_is(l->next, ";");
}

static bool parse_parameter(lexer *l, const symbols *names, int *index) {
    symbol found;
    if (l->next.kind != TOKEN_WORD || !look_up(names, l->next, &found) || found.variable < 0 ||
        names->program->variables[found.variable].space != SPACE_LOCAL)
        return false;
    take_token(l);
    *index = found.variable;
    return true;
}

bool parse_call(lexer *l, const symbols *names, call *c, token *callee) {
    *c = (call){.result = -1};
    if (accept(l, "(") &&
        !(parse_parameter(l, names, &c->result) && accept(l, ")") && accept(l, ",")))
        return false;
    if (l->next.kind != TOKEN_WORD) return false;
    *callee = take_token(l);
    if (accept(l, ",") && accept(l, "(")) {
        while (!accept(l, ")")) {
            if (c->argument_count == MOST_ARGUMENTS) return false;
            if (!parse_parameter(l, names, &c->arguments[c->argument_count++])) return false;
            accept(l, ",");
        }
    }
    return token_is(l->next, ";");
}
