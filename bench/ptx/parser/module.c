#include "ptx/parser/module.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int64_t MOST_VARIABLE_BYTES = INT64_C(1) << 32;

static uint64_t bits_of_double(double value, type of) {
    const union {
        float narrow;
        uint32_t bits;
    } single = {(float)value};
    const union {
        double wide;
        uint64_t bits;
    } twice = {value};
    return of.bits == 32 ? single.bits : twice.bits;
}

bool read_literal(lexer *l, type of, uint64_t *bits) {
    const bool is_negative = accept(l, "-");
    const token t = l->next;
    if (!is_number(t)) return false;
    const int prefix = t.text[0] == '0' && t.length > 2 ? t.text[1] | ('a' ^ 'A') : 0;
    if (memchr(t.text, '.', t.length) != NULL) {
        char *end = NULL;
        const double value = strtod(t.text, &end);
        *bits = bits_of_double(is_negative ? -value : value, of);
        *l = lexer_at(end);
        return true;
    }
    take_token(l);
    if (prefix == 'f' || prefix == 'd') { /* a float's bits or a double's, in hexadecimal */
        const int width = prefix == 'f' ? 32 : 64;
        *bits = strtoull(t.text + 2, NULL, 16) ^ (uint64_t)is_negative << (width - 1);
        return of.kind != TYPE_FLOAT || of.bits == width;
    }
    *bits = prefix == 'b' ? strtoull(t.text + 2, NULL, 2) : strtoull(t.text, NULL, 0);
    if (is_negative) *bits = -*bits;
    return true;
}

bool read_variable(lexer *l, state_space space, variable *v) {
    *v = (variable){.space = space};
    int width = 1;
    while (is_directive(l->next)) {
        const token t = take_token(l);
        const type named = type_named((token){t.text + 1, t.length - 1});
        if (named.kind != TYPE_NONE) v->element = named;
        if (token_is(t, ".v2") || token_is(t, ".v4")) width = t.text[2] - '0';
        if (token_is(t, ".align")) take_token(l);
        if (token_is(t, ".attribute")) skip_past(l, ")");
    }
    if (l->next.kind != TOKEN_WORD || v->element.bits < 8) return false;
    v->name = take_token(l);
    v->bytes = (int64_t)bytes_of(v->element) * width;
    while (accept(l, "[")) {
        int length = 0;
        v->is_dynamic = !accept_count(l, &length);
        if (!accept(l, "]") || (length > 0 && v->bytes > MOST_VARIABLE_BYTES / length))
            return false;
        v->bytes *= length;
    }
    return true;
}

/* A number, or a variable's address such as generic(name)+4. */
static uint64_t read_initial_value(const module *m, lexer *l, type of) {
    uint64_t value = 0;
    if (read_literal(l, of, &value)) return value;
    if (accept(l, "generic")) accept(l, "(");
    const variable *pointed_at = find_variable(m, take_token(l));
    accept(l, ")");
    if (accept(l, "+")) read_literal(l, of, &value);
    return pointed_at != NULL ? pointed_at->address + value : 0;
}

void initialise_variable(const module *m, const variable *v, char *data) {
    memset(data, 0, v->bytes);
    if (v->initialiser == NULL) return;
    const int size = bytes_of(v->element);
    lexer l = lexer_at(v->initialiser);
    for (int64_t at = 0; at < v->bytes && l.next.kind != TOKEN_END && !token_is(l.next, ";");) {
        if (accept(&l, "{") || accept(&l, "}") || accept(&l, ",")) continue;
        const uint64_t value = read_initial_value(m, &l, v->element);
        memcpy(data + at, &value, size);
        at += size;
    }
}

static void read_global(module *m, lexer *l, state_space space) {
    variable v;
    if (read_variable(l, space, &v)) {
        if (accept(l, "=")) v.initialiser = l->next.text;
        APPEND(m->variables, m->variable_count, v);
    }
    skip_past(l, ";");
}

static void skip_block(lexer *l) {
    for (int depth = 1; depth > 0 && l->next.kind != TOKEN_END;) {
        const token t = take_token(l);
        depth += token_is(t, "{") - token_is(t, "}");
    }
}

static void read_function(module *m, lexer *l) {
    function f = {.text = l->next.text};
    if (accept(l, "(")) skip_past(l, ")"); /* what it returns */
    f.name = take_token(l);
    while (l->next.kind != TOKEN_END && !accept(l, ";")) {
        if (accept(l, ".pragma")) {
            skip_past(l, ";");
        } else if (token_is(take_token(l), "{")) {
            APPEND(m->functions, m->function_count, f);
            skip_block(l);
            return;
        }
    }
}

/* Toolkits are laid out in many ways, but each has its headers in or under this one's folder. */
static bool is_toolkit_header(const char *path) {
    char marker[PATH_MAX + 32];
    for (const char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        snprintf(marker, sizeof marker, "%.*s/cuda_runtime_api.h", (int)(slash - path), path);
        if (access(marker, F_OK) == 0) return true;
    }
    return false;
}

/* The bytes outside ASCII are in octal. */
static char *unescaped(token string) {
    char *text = allocate_array(string.length, 1), *to = text;
    for (const char *at = string.text + 1; at < string.text + string.length - 1; to++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *to = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 4;
        } else {
            at += *at == '\\';
            *to = *at++;
        }
    }
    *to = '\0';
    return text;
}

static void read_file(module *m, lexer *l) {
    int number = 0;
    if (!accept_count(l, &number) || l->next.kind != TOKEN_STRING) return;
    char *path = unescaped(take_token(l));
    APPEND(m->files, m->file_count, (source_file){number, path, is_toolkit_header(path)});
}

module read_module(const char *ptx) {
    module m = {0};
    for (lexer l = lexer_at(ptx); l.next.kind != TOKEN_END;) {
        const token t = take_token(&l);
        if (token_is(t, ".entry") || token_is(t, ".func")) read_function(&m, &l);
        if (token_is(t, ".global")) read_global(&m, &l, SPACE_GLOBAL);
        if (token_is(t, ".const")) read_global(&m, &l, SPACE_CONSTANT);
        if (token_is(t, ".shared")) read_global(&m, &l, SPACE_SHARED);
        if (token_is(t, ".file")) read_file(&m, &l);
        if (token_is(t, "{")) skip_block(&l); /* a section for debuggers */
    }
    return m;
}

void free_module(const module *m) {
    for (int i = 0; i < m->file_count; i++) free(m->files[i].path);
    free(m->files);
    free(m->functions);
    free(m->variables);
}

const function *find_function(const module *m, token name) {
    for (int i = 0; i < m->function_count; i++)
        if (same_token(m->functions[i].name, name)) return &m->functions[i];
    return NULL;
}

const variable *find_variable(const module *m, token name) {
    for (int i = 0; i < m->variable_count; i++)
        if (same_token(m->variables[i].name, name)) return &m->variables[i];
    return NULL;
}

const source_file *find_file(const module *m, int number) {
    for (int i = 0; i < m->file_count; i++)
        if (m->files[i].number == number) return &m->files[i];
    return NULL;
}
