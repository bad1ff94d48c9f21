/* The names in scope while a function is parsed, and the registers that stand for them. */
#pragma once
#include "ptx/parser/program.h"

typedef struct symbol {
    token name;
    int count;    /* of registers that the name and a number give, as %r<8> does; otherwise 0 */
    int first;    /* its register. A variable's holds its address */
    int variable; /* or -1 */
    bool is_predicate;
} symbol;

/* The innermost declaration is the last. A scope ends by cutting the count back. */
typedef struct symbols {
    program *program;
    symbol *at;
    int count;
} symbols;

/* These two return false past the interpreter's limits. */
bool declare_registers(symbols *s, token name, int count, bool is_predicate);
bool declare_variable(symbols *s, const variable *v);

int register_of_constant(program *p, uint64_t value);

/* A register, a special register, or a variable of the function or of its module. */
bool look_up(const symbols *s, token name, symbol *found);
