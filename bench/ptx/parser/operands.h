/* Parsing what follows an instruction's mnemonic. */
#pragma once
#include "ptx/parser/symbols.h"

/* Up to the semicolon. On failure, the lexer is at the token that could not be read. */
bool parse_operands(lexer *l, const symbols *names, instruction *i);

/* Likewise for a call's `(result), callee, (arguments)`. */
bool parse_call(lexer *l, const symbols *names, call *c, token *callee);
