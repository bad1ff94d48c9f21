/* The rows of a CSV of shapes. */
#include "shapes/columns.h"
#include "shapes/formats.h"
#include "shapes/mnk.h"
#include "shapes/number.h"
#include "shapes/schema.h"

typedef struct table {
    char delimiter;
    schema schema;
    span text; /* of the record in hand */
    cells record, scratch;
} table;

static span cell_for(const table *t, int role) {
    return cell_at(&t->record, t->schema.column[role]);
}

/* The |---|:-:| under a Markdown table's header, or the dashes under one that is aligned. */
static bool is_rule(const table *t) {
    if (t->delimiter != '|' && t->delimiter != ' ') return false;
    for (const span *cell = t->record.at; cell < t->record.at + t->record.count; cell++)
        for (const char *c = cell->at; c < cell->end; c++)
            if (*c != '-' && *c != ':') return false;
    return true;
}

/* A heading or a total between the shapes, and not a shape that is mistyped. */
static bool is_note(const table *t) {
    static const char *const totals[] = {"total",    "total:",      "totals",
                                         "subtotal", "grand_total", "**total**"};
    static const int roles[] = {FIELD_M, FIELD_N, FIELD_K, COLUMN_MNK};
    const bool opens_with_bar = t->delimiter == '|' && is_empty(t->record.at[0]);
    for (int i = 0; i < COUNT_OF(totals); i++)
        if (is_word(cell_at(&t->record, opens_with_bar ? 1 : 0), totals[i])) return true;
    for (int i = 0; t->schema.column[COLUMN_MNK] != ABSENT && i < t->record.count; i++)
        if (is_mnk(t->record.at[i])) return false;
    int filled = 0;
    for (int i = 0; i < COUNT_OF(roles); i++) {
        const span cell = cell_for(t, roles[i]);
        if (has_digit(cell)) return false;
        filled += !is_empty(cell) && !is_word(cell, "-");
    }
    /* A row with other delimiters is all one cell. */
    return filled <= 1 && (t->record.count > 1 || !has_digit(t->record.at[0]));
}

static int digit_count(span cell) {
    for (const char *c = cell.at; c < cell.end; c++)
        if (!is_digit(*c)) return 0;
    return (int)(cell.end - cell.at);
}

/* Whether an unquoted 1,760 may have pushed the last dimension into the next column. */
static bool may_be_shifted(const table *t) {
    const int *column = t->schema.column;
    if (t->delimiter != ',') return false;
    if (column[COLUMN_MNK] != ABSENT)
        return digit_count(cell_at(&t->record, column[COLUMN_MNK] + 1)) == 3;
    int last = 0;
    for (field f = 0; f <= FIELD_K; f++) last = column[f] > last ? column[f] : last;
    if (!starts_with_digit(cell_at(&t->record, last + 1))) return false;
    for (int i = 0; i <= last; i++) {
        const int digits = digit_count(cell_at(&t->record, i));
        if (digits >= 1 && digits <= 3 && digit_count(cell_at(&t->record, i + 1)) == 3) return true;
    }
    return false;
}

/* A row may lack cells that would be ignored, or have empty ones to spare. */
static bool check_width(reader *r, const table *t) {
    const int count = t->record.count, width = t->schema.width;
    bool fits = count <= width || !may_be_shifted(t);
    for (int i = width; i < count; i++) fits &= is_empty(t->record.at[i]);
    int used = 0, last = 0;
    for (int role = 0; role < COLUMN_ROLES; role++) {
        const int column = t->schema.column[role];
        used += column != ABSENT;
        last = column > last ? column : last;
    }
    fits &= last < count;
    /* With spaces as delimiters, an empty cell is invisible and shifts the later ones. */
    if (t->delimiter == ' ' && last >= used) fits &= filled_cells(&t->record) >= t->schema.named;
    return fits || explain(r->why, "the row has %d cell%s, but the header has %d%s", count,
                           plural(count), width,
                           count > width && t->delimiter == ','
                               ? ". A number such as 1,024 needs quotes, or no comma"
                               : "");
}

static bool read_mnk_cell(reader *r, const table *t, problem *p) {
    if (t->schema.column[COLUMN_MNK] == ABSENT) return true;
    span parts[3];
    const span cell = cell_for(t, COLUMN_MNK);
    if (split_mnk(cell, parts) != 3) return explain(r->why, "%s is not MxNxK", quoted(cell).text);
    return read_mnk(r, parts, t->schema.mnk_order, p);
}

static bool read_cells(reader *r, const table *t, problem *p) {
    for (field f = 0; f < FIELDS; f++)
        if (t->schema.column[f] != ABSENT &&
            !read_field(r, f, cell_for(t, f), t->delimiter == ';', p))
            return false;
    return read_mnk_cell(r, t, p) && read_transpose_pair(r, cell_for(t, COLUMN_TRANSPOSES), p) &&
           read_operand_order(r, FIELD_TRANSA, cell_for(t, COLUMN_ORDER_A), p) &&
           read_operand_order(r, FIELD_TRANSB, cell_for(t, COLUMN_ORDER_B), p);
}

static bool check_merge(reader *r, const table *t) {
    const fingerprint print = fingerprint_of(&t->schema, &t->record);
    if (print.columns == 0) return true;
    fingerprint *earlier = &r->list->fingerprints[r->last_added];
    if (earlier->columns != print.columns) *earlier = print;
    if (earlier->values == print.values) return true;
    message names = quoted(t->schema.hints[0].name);
    for (int i = 1; i < t->schema.hint_count && i < 3; i++)
        names = message_of("%s or %s", names.text, quoted(t->schema.hints[i].name).text);
    return explain(r->why,
                   "the row repeats an earlier shape, but differs in %s, which looks like a "
                   "transpose or a layout. Give that as transa, transb or layout, or delete the "
                   "column",
                   names.text);
}

static bool is_number_or_ditto(span cell) {
    return is_whole(cell) || is_word(cell, "\"");
}

/* Whether the line has a shape and `least_cells` cells, if its quotes are taken as text. */
static bool is_row_alone(table *t, span line, int least_cells) {
    split_cells(line, t->delimiter, &t->scratch);
    if (t->scratch.count < least_cells) return false;
    const shape_columns columns = shape_columns_of(&t->schema);
    if (columns.mnk != ABSENT) return is_mnk(cell_at(&t->scratch, columns.mnk));
    for (int i = 0; i < 3; i++)
        if (!is_number_or_ditto(cell_at(&t->scratch, columns.dimension[i]))) return false;
    return true;
}

/* Two stray quotes, such as ditto marks, make one cell of all that is between them. */
static bool check_quotes(reader *r, table *t) {
    const int read = has_shape(&t->record, shape_columns_of(&t->schema));
    if (t->record.lines <= read) return true;
    const int least = t->record.count < t->schema.width ? t->record.count : t->schema.width;
    int rows = 0;
    for (span rest = t->text; !is_empty(rest);) rows += is_row_alone(t, take_line(&rest), least);
    return rows <= read ||
           explain(r->why,
                   "a quote (\") opens here and closes on line %d, which hides a row. If it is a "
                   "ditto mark, write the value; if it is a stray, delete it",
                   r->line + t->record.lines - 1);
}

static bool read_header(reader *r, table *t) {
    return read_schema(r, &t->record, t->delimiter, &t->schema) && check_quotes(r, t);
}

static bool read_row(reader *r, table *t) {
    if (filled_cells(&t->record) == 0 || is_rule(t)) return true;
    if (is_next_header(&t->record, shape_columns_of(&t->schema))) return read_header(r, t);
    if (!check_quotes(r, t)) return false;
    if (is_note(t)) {
        r->list->notes++;
        return true;
    }
    problem p = r->defaults;
    return count_row(r) && check_width(r, t) && read_cells(r, t, &p) &&
           add_problem(r, p, t->schema.rule) && check_merge(r, t);
}

static bool take_record(reader *r, table *t) {
    t->text.at = r->rest.at;
    const char *fault = take_cells(&r->rest, t->delimiter, &t->record);
    t->text.end = r->rest.at;
    return fault == NULL || explain(r->why, "%s", fault);
}

/* Not "#3", a label, or "#REF!", a spreadsheet's error: skipping those would lose a shape. */
static bool take_comment(reader *r, table *t) {
    span start = r->rest;
    if (!take_text(&start, "# ")) return false;
    /* It may be a row named "# of heads", so it is counted, even if only part parses. */
    span line = take_line(&r->rest);
    take_cells(&line, t->delimiter, &t->record);
    r->list->commented_out += has_shape(&t->record, shape_columns_of(&t->schema));
    t->record.lines = 1;
    return true;
}

/* Rows above the header are counted as skipped: they may belong to another table. */
static void count_rows_above(reader *r, table *t, span titles) {
    while (!is_empty(titles)) {
        span line = take_line(&titles);
        take_cells(&line, t->delimiter, &t->scratch);
        bool is_row = has_shape(&t->scratch, shape_columns_of(&t->schema));
        for (int i = 0; i < t->scratch.count; i++) is_row |= is_mnk(t->scratch.at[i]);
        r->list->above_start += is_row;
    }
}

bool read_table(reader *r, header_place header) {
    static table instance; /* too large for the stack */
    table *t = &instance;
    const span titles = {r->rest.at, header.start};
    r->rest.at = header.start;
    r->line = header.line;
    t->delimiter = header.delimiter;
    if (!take_record(r, t) || !read_header(r, t)) return false;
    count_rows_above(r, t, titles);
    for (r->line += t->record.lines; !is_empty(r->rest); r->line += t->record.lines)
        if (!take_comment(r, t) && !(take_record(r, t) && read_row(r, t))) return false;
    return true;
}
