/* The tokens of PTX. */
#pragma once
#include <stdbool.h>

typedef enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_PUNCTUATION } token_kind;

/* A word is a name, a number, a directive such as .reg, or a mnemonic such as ld.global.f32. */
typedef struct token {
    const char *text; /* in the PTX, and so not terminated */
    int length;
    token_kind kind;
} token;

typedef struct lexer {
    token next;
} lexer;

lexer lexer_at(const char *text);
token take_token(lexer *l);

bool token_is(token t, const char *text);
bool same_token(token first, token second);
bool is_directive(token t);
bool is_number(token t);

/* Takes the next token only if it is this one. */
bool accept(lexer *l, const char *text);

/* Takes the next token only if it is a whole number from 0 to INT_MAX. */
bool accept_count(lexer *l, int *count);

/* Up to and including that token, or to the end. */
void skip_past(lexer *l, const char *text);
