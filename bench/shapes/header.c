#include "shapes/header.h"

#include "shapes/columns.h"
#include "shapes/mnk.h"
#include "shapes/number.h"

enum { HEADER_WINDOW = 1 << 20, LINES_TO_CONFIRM = 10 };

int dimensions_named(const cells *names) {
    return has_cell(names, "m") + has_cell(names, "n") + has_cell(names, "k");
}

bool is_mnk_heading(span name) {
    const keyword word = keyword_of(name);
    return (order_in_heading(name) != NULL || contains_any(word, "shape size dim problem gemm")) &&
           !contains_any(word, "tile block warp cta cluster grid batch") &&
           !starts_with_digit(name);
}

shape_columns find_shape_columns(const cells *names) {
    shape_columns columns = {{ABSENT, ABSENT, ABSENT}, ABSENT};
    for (int i = names->count - 1; i >= 0; i--) {
        const field f = field_named(cell_at(names, i));
        if (f <= FIELD_K) columns.dimension[f] = i;
        if (is_mnk_heading(cell_at(names, i))) columns.mnk = i;
    }
    if (dimensions_named(names) == 3) columns.mnk = ABSENT;
    return columns;
}

bool has_shape(const cells *record, shape_columns columns) {
    if (columns.mnk != ABSENT) return has_digit(cell_at(record, columns.mnk));
    for (int i = 0; i < 3; i++)
        if (!has_digit(cell_at(record, columns.dimension[i]))) return false;
    return true;
}

bool is_next_header(const cells *record, shape_columns columns) {
    if (columns.mnk == ABSENT)
        return dimensions_named(record) == 3 && !has_digit(cell_at(record, columns.dimension[0]));
    if (is_mnk(cell_at(record, columns.mnk))) return false;
    if (dimensions_named(record) == 3) return true;
    /* "Small sizes" alone is a heading between the rows. */
    int words = 0;
    for (int i = 0; i < record->count; i++) words += keyword_of(record->at[i]).text[0] != '\0';
    return words > 1 && find_shape_columns(record).mnk != ABSENT && !has_shape(record, columns);
}

static bool only_names(const cells *record) {
    for (int i = 0; i < record->count; i++)
        if (!is_empty(record->at[i]) && field_named(record->at[i]) == FIELDS) return false;
    return true;
}

/* A line that may be the header, and room for the records below it. */
typedef struct candidate {
    cells names, row;
    span below;
    char delimiter;
} candidate;

/* Without numbers below it, "Sizes m n and k" is only the title of a bare list. */
static bool has_numbers_below(candidate *c) {
    const shape_columns columns = find_shape_columns(&c->names);
    span rest = c->below;
    for (int i = 0; i < LINES_TO_CONFIRM && take_cells(&rest, ' ', &c->row) == NULL; i++) {
        bool numbers = !has_cell(&c->row, "x") && !has_cell(&c->row, "\xC3\x97");
        for (int j = 0; j < 3; j++) numbers &= is_whole(cell_at(&c->row, columns.dimension[j]));
        if (numbers) return true;
    }
    return false;
}

/* Tells a table from a bare list with a title: only a table has cells beside its shapes. */
static bool has_mnk_below(candidate *c) {
    span rest = c->below;
    for (int i = 0; i < LINES_TO_CONFIRM && !is_empty(rest); i++) {
        span line = take_line(&rest);
        const char *comment = find_text(line, "#");
        if (comment != NULL) line.end = comment;
        if (take_cells(&line, c->delimiter, &c->row) != NULL) continue;
        bool under_heading = false, has_more = c->delimiter == '|' && c->row.count > 1;
        for (int j = 0; j < c->row.count && j < c->names.count; j++) {
            if (is_mnk(c->row.at[j]))
                under_heading |= is_mnk_heading(c->names.at[j]);
            else
                has_more |= keyword_of(c->row.at[j]).text[0] != '\0' && !is_empty(c->names.at[j]);
        }
        const bool lines_up =
            c->delimiter != ' ' || filled_cells(&c->row) == filled_cells(&c->names);
        if (under_heading && has_more && lines_up) return true;
    }
    return false;
}

static header_kind kind_of(candidate *c) {
    const int dimensions = dimensions_named(&c->names);
    const bool is_delimited = c->delimiter != ' ' || only_names(&c->names);
    if (dimensions == 3 && is_delimited) return HEADER_FULL;
    if (dimensions == 3) return has_numbers_below(c) ? HEADER_SPACED : HEADER_NONE;
    if (find_shape_columns(&c->names).mnk != ABSENT && has_mnk_below(c)) return HEADER_MNK;
    return dimensions == 2 && is_delimited ? HEADER_INCOMPLETE : HEADER_NONE;
}

static bool is_better(header_place a, header_place b) {
    return a.kind != b.kind ? a.kind > b.kind : b.is_comment && !a.is_comment;
}

header_place find_header(span text) {
    static candidate c; /* too large for the stack */
    header_place best = {text.at, 1, HEADER_NONE, ','};
    if (text.end - text.at > HEADER_WINDOW) text.end = text.at + HEADER_WINDOW;
    char delimiters[] = ",;\t| ";
    for (int line = 1; line <= MAX_TITLE_LINES + 1 && (best.kind < HEADER_FULL || best.is_comment);
         line++) {
        const bool is_comment = take_text(&text, "# "); /* NumPy writes its header as one */
        for (const char *delimiter = delimiters; *delimiter != '\0'; delimiter++) {
            c.below = text;
            c.delimiter = *delimiter;
            if (take_cells(&c.below, *delimiter, &c.names) != NULL) continue;
            const header_place place = {text.at, line, kind_of(&c), *delimiter, is_comment};
            if (is_better(place, best)) best = place;
        }
        span title = trimmed(take_line(&text));
        if (take_text(&title, "sep=") && title.end - title.at == 1 && *title.at != ',')
            delimiters[0] = *title.at; /* Excel's way to name one */
    }
    return best;
}
