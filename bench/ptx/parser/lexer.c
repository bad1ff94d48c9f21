#include "ptx/parser/lexer.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_space_and_comments(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (strncmp(at, "//", 2) == 0) {
            at += strcspn(at, "\n");
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end != NULL ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

/* A directive ends at the next dot, since inline assembly may say .reg.b32. */
static const char *end_of_word(const char *start) {
    const char *at = start + 1;
    for (;;) {
        if (is_in_name(*at) || (*at == '.' && *start != '.'))
            at++;
        else if (strncmp(at, "::", 2) == 0)
            at += 2;
        else
            return at;
    }
}

static const char *end_of_string(const char *start) {
    const char *at = start + 1;
    while (*at != '\0' && *at != '"') at += *at == '\\' && at[1] != '\0' ? 2 : 1;
    return at + (*at == '"');
}

lexer lexer_at(const char *text) {
    const char *at = skip_space_and_comments(text);
    if (*at == '\0') return (lexer){{at, 0, TOKEN_END}};
    if (*at == '"') return (lexer){{at, (int)(end_of_string(at) - at), TOKEN_STRING}};
    if (*at == '.' || is_in_name(*at))
        return (lexer){{at, (int)(end_of_word(at) - at), TOKEN_WORD}};
    return (lexer){{at, 1, TOKEN_PUNCTUATION}};
}

token take_token(lexer *l) {
    const token taken = l->next;
    *l = lexer_at(taken.text + taken.length);
    return taken;
}

bool token_is(token t, const char *text) {
    return strlen(text) == (size_t)t.length && strncmp(t.text, text, t.length) == 0;
}

bool same_token(token first, token second) {
    return first.length == second.length && memcmp(first.text, second.text, first.length) == 0;
}

bool is_directive(token t) {
    return t.text[0] == '.';
}

bool is_number(token t) {
    return isdigit((unsigned char)t.text[0]);
}

bool accept(lexer *l, const char *text) {
    if (!token_is(l->next, text)) return false;
    take_token(l);
    return true;
}

bool accept_count(lexer *l, int *count) {
    if (!is_number(l->next)) return false;
    const unsigned long long value = strtoull(l->next.text, NULL, 0);
    if (value > INT_MAX) return false;
    *count = (int)value;
    take_token(l);
    return true;
}

void skip_past(lexer *l, const char *text) {
    while (l->next.kind != TOKEN_END && !accept(l, text)) take_token(l);
}
