/* From PTX's .loc directives to the lines that a user wrote. */
#pragma once
#include "ptx/parser/module.h"

typedef struct inlined_location {
    location given;
    int column;
    location at, caller; /* as an instruction has them */
} inlined_location;

typedef struct line_table {
    inlined_location *seen; /* to be freed */
    int count;
    location at, caller; /* of the instructions that follow */
} line_table;

/* Reads what follows a .loc. Code from the toolkit's headers gets the line that called it. Returns
 * whether the line has changed. */
bool read_location(line_table *t, const module *m, lexer *l);
