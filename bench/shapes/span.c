#include "shapes/span.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Beyond ASCII: no-break, narrow no-break, thin, and the byte-order mark of a joined file. */
static const char *const spaces[] = {
    " ", "\t", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xEF\xBB\xBF"};

span span_of(const char *text) {
    return (span){text, text + strlen(text)};
}

const char *find_text(span s, const char *part) {
    while ((s.at = memchr(s.at, part[0], s.end - s.at)) != NULL) {
        const char *found = s.at;
        if (take_text(&s, part)) return found;
        s.at++;
    }
    return NULL;
}

bool has_digit(span s) {
    while (!is_empty(s) && !is_digit(*s.at)) s.at++;
    return !is_empty(s);
}

bool take_text(span *s, const char *prefix) {
    const char *at = s->at;
    for (; *prefix != '\0'; prefix++, at++)
        if (at == s->end || *at != *prefix) return false;
    s->at = at;
    return true;
}

bool take_space(span *s) {
    if (is_empty(*s) || isgraph((unsigned char)*s->at)) return false;
    for (int i = 0; i < COUNT_OF(spaces); i++)
        if (take_text(s, spaces[i])) return true;
    return false;
}

static bool drop_last_space(span *s) {
    if (is_empty(*s) || isgraph((unsigned char)s->end[-1])) return false;
    for (int i = 0; i < COUNT_OF(spaces); i++) {
        const ptrdiff_t length = (ptrdiff_t)strlen(spaces[i]);
        if (s->end - s->at < length || memcmp(s->end - length, spaces[i], length) != 0) continue;
        s->end -= length;
        return true;
    }
    return false;
}

span take_line(span *s) {
    const char *newline = memchr(s->at, '\n', s->end - s->at);
    const span line = {s->at, newline != NULL ? newline : s->end};
    s->at = newline != NULL ? newline + 1 : s->end;
    return line;
}

span trimmed(span s) {
    while (take_space(&s)) continue;
    while (drop_last_space(&s)) continue;
    return s;
}

bool is_word(span s, const char *word) {
    for (; !is_empty(s) && *word != '\0'; s.at++, word++) {
        const bool gap = *word == '_' && (*s.at == ' ' || *s.at == '-');
        if (!gap && tolower((unsigned char)*s.at) != (unsigned char)*word) return false;
    }
    return is_empty(s) && *word == '\0';
}

keyword keyword_of(span s) {
    keyword word = {""};
    for (size_t used = 0; !is_empty(s) && used + 1 < sizeof word.text; s.at++)
        if (isalnum((unsigned char)*s.at)) word.text[used++] = (char)tolower((unsigned char)*s.at);
    return word;
}

static bool matches_any(keyword word, const char *choices, bool anywhere) {
    while (*choices != '\0') {
        const size_t length = strcspn(choices, " ");
        for (const char *at = word.text; *at != '\0' && (anywhere || at == word.text); at++)
            if (strncmp(at, choices, length) == 0 && (anywhere || at[length] == '\0')) return true;
        choices += length + (choices[length] == ' ');
    }
    return false;
}

bool is_any(keyword word, const char *choices) {
    return matches_any(word, choices, false);
}

bool contains_any(keyword word, const char *choices) {
    return matches_any(word, choices, true);
}

message quoted(span s) {
    enum { LONGEST = 48 };
    char shown[LONGEST + sizeof "\\xFF"] = "";
    for (int used = 0; !is_empty(s) && used < LONGEST; s.at++) {
        const unsigned char c = (unsigned char)*s.at;
        used += snprintf(shown + used, sizeof shown - used, isprint(c) ? "%c" : "\\x%02X", c);
    }
    return message_of("\"%s%s\"", shown, is_empty(s) ? "" : "...");
}
