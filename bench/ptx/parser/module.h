/* What one .cu file's PTX declares. The bodies of its functions are parsed only when launched. */
#pragma once
#include "core/append.h"
#include "ptx/parser/instruction.h"

typedef enum state_space {
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAMETER /* of a kernel. Those of a device function are local */
} state_space;

typedef struct variable {
    token name;
    state_space space;
    type element;
    int64_t bytes;
    bool is_dynamic;         /* extern __shared__ */
    const char *initialiser; /* what follows its "=", or NULL */
    uint64_t address;        /* in global or constant memory, once the runtime has placed it */
} variable;

typedef struct function {
    token name;
    const char *text; /* what follows its .entry or .func */
} function;

typedef struct source_file {
    int number;
    char *path;
    bool is_toolkit;
} source_file;

typedef struct module {
    variable *variables;
    function *functions; /* only those that have a body */
    source_file *files;
    int variable_count, function_count, file_count;
} module;

/* The text must last as long as the module. What cannot be read is left out, so that only an
 * instruction that needs it is unsupported. */
module read_module(const char *ptx);
void free_module(const module *m);

const function *find_function(const module *m, token name);
const variable *find_variable(const module *m, token name);
const source_file *find_file(const module *m, int number);

/* What follows a state space's directive, up to the end of the variable's dimensions. */
bool read_variable(lexer *l, state_space space, variable *v);

/* A number with its sign, as the bits of that type. */
bool read_literal(lexer *l, type of, uint64_t *bits);

/* Fills in v->bytes of data. The module's variables must have their addresses. */
void initialise_variable(const module *m, const variable *v, char *data);
