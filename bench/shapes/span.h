/* A view of part of a shape file's text, which is UTF-8. */
#pragma once
#include "core/common.h"

typedef struct span {
    const char *at, *end;
} span;

static inline bool is_empty(span s) {
    return s.at == s.end;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool starts_with_digit(span s) {
    return !is_empty(s) && is_digit(*s.at);
}

span span_of(const char *text);

/* NULL if it is not there. */
const char *find_text(span s, const char *part);

bool has_digit(span s);

/* These step over what they find at the start. A space may be a no-break or a thin one. */
bool take_text(span *s, const char *prefix);
bool take_space(span *s);
span take_line(span *s);

span trimmed(span s);

/* In any letter case. An underscore in the word also matches a space or a hyphen. */
bool is_word(span s, const char *word);

/* The first letters and digits of a name or a value, in lower case: "op(A)" gives "opa". */
typedef struct keyword {
    char text[64];
} keyword;
keyword keyword_of(span s);

/* The choices have spaces between them. */
bool is_any(keyword word, const char *choices);
bool contains_any(keyword word, const char *choices);

/* For a message: in quotes, cut short, and with all but printable ASCII escaped. */
message quoted(span s);
