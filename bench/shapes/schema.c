#include "shapes/schema.h"

#include <ctype.h>
#include <stdlib.h>

#include "shapes/columns.h"
#include "shapes/formats.h"
#include "shapes/mnk.h"
#include "shapes/survey.h"
#include "shapes/text_file.h"

/* A name that may mean something else, and counts only over values of the right kind. */
typedef struct alias {
    int role;
    value_kind kind;
    const char *names;
} alias;

#define ORDER_OF(x) x " layout" x " " x "layout order" x " " x "order major" x " " x "major"
#define TRANSPOSE_OF(x)                                                                            \
    "t" x " " x "t tr" x " op" x " " x "op trans" x " " x "trans transpose" x " " x "transpose "   \
    "transposed" x " " x "transposed istrans" x " is" x "trans is" x "transposed"

/* If several match one field, the first wins. CUTLASS's D is the output, and its C the addend. */
static const alias aliases[] = {
    {FIELD_TRANSA, VALUE_TRANSPOSE, TRANSPOSE_OF("a") " " TRANSPOSE_OF("lhs") " transposex transx"},
    {FIELD_TRANSB, VALUE_TRANSPOSE, TRANSPOSE_OF("b") " " TRANSPOSE_OF("rhs") " transposey transy"},
    {COLUMN_TRANSPOSES, VALUE_CODE, "trans transab transpose transposes transposed transposition"},
    {COLUMN_TRANSPOSES, VALUE_PAIR, "op ops layout layouts mode"},
    {FIELD_TRANSA, VALUE_LETTER, ORDER_OF("a")},
    {FIELD_TRANSB, VALUE_LETTER, ORDER_OF("b")},
    {COLUMN_ORDER_A, VALUE_ORDER, ORDER_OF("a")},
    {COLUMN_ORDER_B, VALUE_ORDER, ORDER_OF("b")},
    {FIELD_LAYOUT, VALUE_ORDER, ORDER_OF("d")},
    {FIELD_LAYOUT, VALUE_ORDER, ORDER_OF("c")},
    {FIELD_LAYOUT, VALUE_ORDER, "order major storage storageorder memorylayout memoryorder"},
    {FIELD_CALLS, VALUE_COUNT, "count counts callcount ncalls numcalls ofcalls occurrences"}};

typedef struct builder {
    schema *schema;
    const cells *names;
    const value_counts *counts;
    unsigned given; /* a bit for each field */
} builder;

static unsigned fields_given_by(int role) {
    switch (role) {
    case COLUMN_MNK: return 1u << FIELD_M | 1u << FIELD_N | 1u << FIELD_K;
    case COLUMN_TRANSPOSES: return 1u << FIELD_TRANSA | 1u << FIELD_TRANSB;
    case COLUMN_ORDER_A: return 1u << FIELD_TRANSA;
    case COLUMN_ORDER_B: return 1u << FIELD_TRANSB;
    default: return 1u << role;
    }
}

static bool is_used(const builder *b, int column) {
    for (int role = 0; role < COLUMN_ROLES; role++)
        if (b->schema->column[role] == column) return true;
    return false;
}

/* Does nothing if the column is in use, or another already gives one of the role's fields. */
static void assign(builder *b, int role, int column) {
    if (b->given & fields_given_by(role) || is_used(b, column)) return;
    b->schema->column[role] = column;
    b->given |= fields_given_by(role);
}

static bool refuse_both(reader *r, int first, int second, const char *what) {
    return explain(r->why, "columns %d and %d both give %s", first + 1, second + 1, what);
}

static bool assign_mnk(reader *r, builder *b) {
    int column = ABSENT;
    for (int i = 0; i < b->names->count; i++) {
        if (b->counts[i].of[VALUE_MNK] == 0 || !is_mnk_heading(b->names->at[i])) continue;
        if (column != ABSENT) return refuse_both(r, column, i, "MxNxK");
        column = i;
    }
    if (column == ABSENT && dimensions_named(b->names) < 2)
        column = find_shape_columns(b->names).mnk;
    if (column == ABSENT) return true;
    assign(b, COLUMN_MNK, column);
    const char *order = order_in_heading(b->names->at[column]);
    b->schema->mnk_order = order != NULL ? order : "mnk";
    return true;
}

static bool assign_fields(reader *r, builder *b) {
    const int *column = b->schema->column;
    for (int i = 0; i < b->names->count; i++) {
        const field f = field_named(b->names->at[i]);
        if (f == FIELDS || (f == FIELD_LAYOUT && holds_mostly(&b->counts[i], VALUE_PAIR))) continue;
        if (column[f] != ABSENT) return refuse_both(r, column[f], i, field_name(f));
        assign(b, f, i);
    }
    for (field f = 0; f <= FIELD_K; f++)
        if (!(b->given & 1u << f))
            return explain(r->why, "the header has no column named %s. %s", field_name(f),
                           FORMATS_READ);
    return true;
}

static void assign_aliases(builder *b) {
    for (const alias *a = aliases; a < aliases + COUNT_OF(aliases); a++) {
        for (int i = 0; i < b->names->count; i++) {
            /* One odd value among transposes is a typo, but among counts it means another use. */
            const bool fits = a->kind == VALUE_COUNT ? holds_only(&b->counts[i], a->kind)
                                                     : holds_mostly(&b->counts[i], a->kind);
            if (fits && is_any(keyword_of(b->names->at[i]), a->names)) assign(b, a->role, i);
        }
    }
}

/* A column of TN and the like needs no name, if there is only one. */
static void assign_pairs(builder *b) {
    int found = 0, column = ABSENT;
    for (int i = 0; i < b->names->count; i++) {
        if (!holds_only(&b->counts[i], VALUE_PAIR) || holds_only(&b->counts[i], VALUE_NN)) continue;
        found++;
        column = i;
    }
    if (found == 1) assign(b, COLUMN_TRANSPOSES, column);
}

static uint64_t hash_of(uint64_t hash, span text) {
    for (; !is_empty(text); text.at++) hash = scramble(hash + tolower((unsigned char)*text.at));
    return scramble(hash + 1);
}

static bool check_repeated_names(reader *r, const builder *b) {
    for (int role = 0; role < COLUMN_ROLES; role++) {
        const int used = b->schema->column[role];
        const span name = cell_at(b->names, used);
        for (int i = used + 1; !is_empty(name) && i < b->names->count; i++)
            if (hash_of(0, b->names->at[i]) == hash_of(0, name) && b->counts[i].of[VALUE_ANY] > 0)
                return explain(r->why, "columns %d and %d are both named %s", used + 1, i + 1,
                               quoted(name).text);
    }
    return true;
}

/* A stray byte in its name must not hide an optional column. */
static bool check_undecoded_names(reader *r, const builder *b) {
    for (int i = 0; i < b->names->count; i++) {
        const keyword word = keyword_of(b->names->at[i]);
        const field f = field_named(span_of(word.text));
        if (f != FIELDS && !(b->given & 1u << f) && !is_utf8(b->names->at[i]))
            return explain(r->why, "the column %s may be meant as %s", quoted(b->names->at[i]).text,
                           field_name(f));
    }
    return true;
}

static bool is_named_like_storage(span name) {
    const keyword word = keyword_of(name);
    return is_any(word, TRANSPOSE_OF("a") " " TRANSPOSE_OF("b")) ||
           (contains_any(word, "trans layout major adjoint") &&
            !contains_any(word, "transf transl transm transi transac"));
}

static void find_layout_hints(builder *b) {
    schema *s = b->schema;
    const bool has_transposes = b->given & fields_given_by(COLUMN_TRANSPOSES);
    for (int i = 0; i < b->names->count && s->hint_count < MAX_LAYOUT_HINTS; i++) {
        const value_counts *c = &b->counts[i];
        const bool looks_so = is_named_like_storage(b->names->at[i])
                                  ? holds_mostly(c, VALUE_CODE)
                                  : holds_mostly(c, VALUE_STORAGE) && c->of[VALUE_YES_NO] == 0;
        const bool is_label = !has_transposes && c->of[VALUE_LABEL] > 0;
        if ((looks_so || is_label) && !is_used(b, i))
            s->hints[s->hint_count++] =
                (layout_hint){i, b->names->at[i], hash_of(0, b->names->at[i]), !looks_so};
    }
}

/* The benchmark's results, or the output of --dry-run. */
static bool is_rungs_header(const cells *names) {
    return (has_cell(names, "kernel") && has_cell(names, "outcome")) ||
           (has_cell(names, "input") && has_cell(names, "seed") && has_cell(names, "pad") &&
            has_cell(names, "offset"));
}

static bool is_cutlass_header(const cells *names) {
    return has_cell(names, "provider") && has_cell(names, "disposition");
}

/* The layout hints come first, since the list of ignored columns is cut short. */
static void name_ignored(reader *r, const builder *b) {
    for (int i = 0; i < b->schema->hint_count; i++)
        shape_list_ignore(r->list, b->schema->hints[i].name);
    for (int i = 0; i < b->names->count; i++)
        if (!is_used(b, i)) shape_list_ignore(r->list, b->names->at[i]);
}

bool read_schema(reader *r, const cells *names, char delimiter, schema *s) {
    const bool is_rungs = is_rungs_header(names);
    /* These repeat a problem for each kernel. */
    const bool lists_kernels = is_rungs || is_cutlass_header(names);
    *s = (schema){.width = names->count,
                  .named = filled_cells(names),
                  .rule = lists_kernels ? REPEATS_COUNT_ONCE : REPEATS_ADD_UP};
    for (int role = 0; role < COLUMN_ROLES; role++) s->column[role] = ABSENT;
    value_counts *counts = count_values(names, r->rest, delimiter);
    builder b = {s, names, counts};
    const bool read = (dimensions_named(names) == 3 || assign_mnk(r, &b)) && assign_fields(r, &b);
    if (read) {
        assign_aliases(&b);
        assign_pairs(&b);
        /* Rungs' files state the layout, and a user kernel in them may be named row_major. */
        if (!is_rungs || !(b.given & 1u << FIELD_LAYOUT)) find_layout_hints(&b);
        if (!is_rungs) name_ignored(r, &b);
    }
    r->stated |= b.given;
    const bool is_clear = read && check_repeated_names(r, &b) && check_undecoded_names(r, &b);
    free(counts);
    return is_clear;
}

shape_columns shape_columns_of(const schema *s) {
    return (shape_columns){{s->column[FIELD_M], s->column[FIELD_N], s->column[FIELD_K]},
                           s->column[COLUMN_MNK]};
}

fingerprint fingerprint_of(const schema *s, const cells *row) {
    fingerprint print = {0, 0};
    for (const layout_hint *x = s->hints; x < s->hints + s->hint_count; x++) {
        span value = cell_at(row, x->column);
        if (x->is_label) value = transposes_in_label(value);
        if (is_any(keyword_of(value), "n nn no false 0")) value = span_of(""); /* the default */
        /* Sums, so that the order of the columns does not matter. */
        print.columns += x->name_hash;
        print.values += hash_of(x->name_hash, value);
    }
    return print;
}
