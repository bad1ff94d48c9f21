#include "ptx/parser/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx/parser/lines.h"
#include "ptx/parser/operands.h"

/* A label, or a branch to one. */
typedef struct label {
    token name;
    int instruction;
} label;

/* How long each of the parser's lists was when a { opened. */
typedef struct scope {
    int symbols, labels, branches;
} scope;

typedef struct parser {
    program *program;
    int function;
    lexer lexer;
    symbols names;
    line_table lines;
    label *labels, *branches; /* the branches are those whose label has not been found yet */
    scope *scopes;
    int label_count, branch_count, scope_count;
} parser;

static instruction *add_instruction(const parser *p, token mnemonic) {
    program *to = p->program;
    APPEND(to->code, to->length, (instruction){.at = p->lines.at, .caller = p->lines.caller});
    instruction *i = &to->code[to->length - 1];
    snprintf(i->mnemonic, sizeof i->mnemonic, "%.*s", mnemonic.length, mnemonic.text);
    return i;
}

static void extend_mnemonic(instruction *i, const char *before, token more) {
    const size_t length = strlen(i->mnemonic);
    snprintf(i->mnemonic + length, sizeof i->mnemonic - length, "%s%.*s", before, more.length,
             more.text);
}

static int link_function(program *p, const function *source) {
    for (int i = 0; i < p->function_count; i++)
        if (p->functions[i].source == source) return i;
    APPEND(p->functions, p->function_count,
           (linked_function){source, .return_register = p->register_count++});
    return p->function_count - 1;
}

static bool parse_call_site(parser *p, instruction *i) {
    program *to = p->program;
    call c;
    token callee;
    if (!parse_call(&p->lexer, &p->names, &c, &callee)) return false;
    const function *source = find_function(to->module, callee);
    if (source != NULL && source != to->functions[0].source)
        c.callee = link_function(to, source);
    else if (token_is(callee, "vprintf") && c.argument_count == 2)
        i->opcode = OP_VPRINTF;
    else if (token_is(callee, "__assertfail") && c.argument_count == 5)
        i->opcode = OP_ASSERTFAIL;
    else
        i->opcode = OP_UNSUPPORTED;
    extend_mnemonic(i, " ", callee);
    i->target = to->call_count;
    APPEND(to->calls, to->call_count, c);
    return true;
}

static bool parse_rest(parser *p, instruction *i) {
    const bool is_branch = strncmp(i->mnemonic, "bra", 3) == 0;
    const bool is_call = strncmp(i->mnemonic, "call", 4) == 0;
    if (!is_branch && !is_call && !parse_operands(&p->lexer, &p->names, i)) return false;
    decode(i);
    if (i->opcode == OP_CALL) return parse_call_site(p, i);
    if (i->opcode == OP_BRA)
        APPEND(p->branches, p->branch_count,
               (label){take_token(&p->lexer), p->program->length - 1});
    if (i->opcode == OP_RET && p->function == 0) i->opcode = OP_EXIT;
    i->target = p->function;
    return true;
}

static void parse_instruction(parser *p) {
    lexer *l = &p->lexer;
    symbol guard = {0};
    const bool is_guarded = accept(l, "@"), is_negated = is_guarded && accept(l, "!");
    const bool knows_guard = !is_guarded || look_up(&p->names, take_token(l), &guard);
    instruction *i = add_instruction(p, take_token(l));
    while (is_directive(l->next)) extend_mnemonic(i, "", take_token(l));
    if (knows_guard) {
        i->guard = guard.first;
        i->guard_is_negated = is_negated;
        if (!parse_rest(p, i)) {
            i->opcode = OP_UNSUPPORTED;
            extend_mnemonic(i, " with ", l->next);
        }
    }
    skip_past(l, ";");
}

static bool parse_registers(parser *p) {
    lexer *l = &p->lexer;
    const token of = take_token(l);
    if (!is_directive(of) || type_named((token){of.text + 1, of.length - 1}).kind == TYPE_NONE)
        return false;
    do {
        const token name = take_token(l);
        int count = 0;
        if (accept(l, "<") && !(accept_count(l, &count) && accept(l, ">"))) return false;
        if (!declare_registers(&p->names, name, count, token_is(of, ".pred"))) return false;
    } while (accept(l, ","));
    return true;
}

static bool parse_variable(parser *p, state_space space) {
    variable v;
    return read_variable(&p->lexer, space, &v) && declare_variable(&p->names, &v);
}

/* A load that the compiler has hoisted may have no line, and seem to be on a barrier's. It belongs
 * with the line that comes next. */
static void adopt_stray_loads(const parser *p) {
    instruction *code = p->program->code;
    int first = p->program->length;
    if (first == 0) return;
    const location last = code[first - 1].at;
    while (first > 0 && code[first - 1].opcode != OP_BAR && is_same_line(code[first - 1].at, last))
        first--;
    if (first == 0 || !is_same_line(code[first - 1].at, last)) return;
    for (instruction *i = &code[first]; i < code + p->program->length; i++)
        if (i->opcode == OP_LD) i->at = p->lines.at, i->caller = p->lines.caller;
}

/* A declaration that is not understood is skipped, and whatever uses its name is unsupported. */
static void parse_directive(parser *p) {
    const token directive = take_token(&p->lexer);
    if (token_is(directive, ".loc")) {
        if (read_location(&p->lines, p->program->module, &p->lexer)) adopt_stray_loads(p);
        return;
    }
    if (token_is(directive, ".reg")) parse_registers(p);
    if (token_is(directive, ".shared")) parse_variable(p, SPACE_SHARED);
    if (token_is(directive, ".local") || token_is(directive, ".param"))
        parse_variable(p, SPACE_LOCAL);
    skip_past(&p->lexer, ";");
}

/* Inline assembly may use one label many times, each in a scope of its own. */
static void close_scope(parser *p) {
    const scope s = p->scopes[--p->scope_count];
    int unresolved = s.branches;
    for (int b = s.branches; b < p->branch_count; b++) {
        const label branch = p->branches[b];
        int found = s.labels;
        while (found < p->label_count && !same_token(p->labels[found].name, branch.name)) found++;
        if (found == p->label_count)
            p->branches[unresolved++] = branch;
        else
            p->program->code[branch.instruction].target = p->labels[found].instruction;
    }
    p->branch_count = unresolved;
    p->label_count = s.labels;
    p->names.count = s.symbols;
}

static void parse_statement(parser *p) {
    lexer *l = &p->lexer, ahead = *l;
    const token first = take_token(&ahead);
    if (accept(l, "{")) {
        APPEND(p->scopes, p->scope_count, (scope){p->names.count, p->label_count, p->branch_count});
    } else if (accept(l, "}")) {
        close_scope(p);
    } else if (is_directive(first)) {
        parse_directive(p);
    } else if (accept(&ahead, ":")) {
        APPEND(p->labels, p->label_count, (label){first, p->program->length});
        *l = ahead;
    } else if (!accept(l, ";")) {
        parse_instruction(p);
    }
}

static parameter_list parse_parameters(parser *p) {
    parameter_list list = {p->program->variable_count};
    if (!accept(&p->lexer, "(")) return list;
    while (accept(&p->lexer, ".param") &&
           parse_variable(p, p->function == 0 ? SPACE_PARAMETER : SPACE_LOCAL)) {
        list.count++;
        accept(&p->lexer, ",");
    }
    skip_past(&p->lexer, ")");
    return list;
}

static int parse_thread_count(lexer *l) {
    int threads = 1;
    for (int dim = 0; accept_count(l, &dim); accept(l, ","))
        if (dim <= 1024 && threads <= 1024) threads *= dim;
    return threads;
}

static void parse_header(parser *p) {
    lexer *l = &p->lexer;
    program *to = p->program;
    linked_function *f = &to->functions[p->function];
    f->entry = to->length;
    f->results = parse_parameters(p);
    take_token(l);
    f->parameters = parse_parameters(p);
    while (l->next.kind != TOKEN_END && !token_is(l->next, "{")) {
        const token t = take_token(l);
        if (token_is(t, ".maxntid")) to->most_threads = parse_thread_count(l);
        if (token_is(t, ".minnctapersm")) accept_count(l, &to->least_blocks);
        if (token_is(t, ".reqnctapercluster") || token_is(t, ".explicitcluster"))
            add_instruction(p, t);
    }
}

static void parse_function(program *to, int index) {
    parser p = {to, index, lexer_at(to->functions[index].source->text), {to}};
    parse_header(&p);
    while (p.lexer.next.kind != TOKEN_END) {
        parse_statement(&p);
        if (p.scope_count == 0) break;
    }
    for (int b = 0; b < p.branch_count; b++)
        to->code[p.branches[b].instruction].opcode = OP_UNSUPPORTED;
    /* A label may follow the last statement. */
    instruction *last = add_instruction(&p, lexer_at("ret").next);
    last->opcode = index == 0 ? OP_EXIT : OP_RET;
    last->target = index;
    free(p.scopes);
    free(p.branches);
    free(p.labels);
    free(p.lines.seen);
    free(p.names.at);
}

program parse_program(const module *m, const function *kernel) {
    program p = {m, .register_count = SPECIAL_REGISTERS};
    link_function(&p, kernel);
    for (int i = 0; i < p.function_count; i++) parse_function(&p, i); /* which may link more */
    for (int i = 0; i < p.length; i++)
        if (p.code[i].opcode == OP_BRA) p.code[p.code[i].target].is_target = true;
    return p;
}

void free_program(const program *p) {
    free(p->calls);
    free(p->functions);
    free(p->variables);
    free(p->constants);
    free(p->code);
}
