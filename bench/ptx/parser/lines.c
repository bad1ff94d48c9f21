#include "ptx/parser/lines.h"

static inlined_location read_position(const module *m, lexer *l) {
    inlined_location p = {0};
    accept_count(l, &p.given.file);
    accept_count(l, &p.given.line);
    accept_count(l, &p.column);
    const source_file *file = find_file(m, p.given.file);
    if (file != NULL && !file->is_toolkit) p.at = p.caller = p.given;
    return p;
}

/* A call site may itself have been inlined, which its own latest .loc says. */
static inlined_location resolve(const line_table *t, inlined_location site) {
    for (int i = t->count - 1; i >= 0; i--) {
        const inlined_location *seen = &t->seen[i];
        if (is_same_line(seen->given, site.given) && seen->column == site.column) return *seen;
    }
    return site;
}

bool read_location(line_table *t, const module *m, lexer *l) {
    inlined_location here = read_position(m, l);
    while (accept(l, ",")) {
        if (accept(l, "inlined_at")) {
            const inlined_location site = resolve(t, read_position(m, l));
            if (here.at.line == 0) here.at = site.at;
            if (site.caller.line != 0) here.caller = site.caller;
        } else if (accept(l, "function_name")) {
            take_token(l);
            if (accept(l, "+")) take_token(l);
        }
    }
    APPEND(t->seen, t->count, here);
    if (here.at.line == 0) return false; /* code that the compiler made keeps the line before it */
    const bool has_changed = !is_same_line(t->at, here.at);
    t->at = here.at;
    t->caller = here.caller;
    return has_changed;
}
