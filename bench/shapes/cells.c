#include "shapes/cells.h"

static bool ends_cell(span text, char delimiter) {
    return is_empty(text) || *text.at == delimiter || *text.at == '\n';
}

static void skip_padding(span *text, char delimiter) {
    while (!is_empty(*text) && (delimiter == ' ' || *text->at != delimiter) && take_space(text))
        continue;
}

static const char *take_quoted(span *text, char delimiter, span *cell, int *lines) {
    for (cell->at = text->at;; text->at++) {
        while (take_text(text, "\"\"")) continue;
        if (is_empty(*text)) return "a quote is opened and never closed";
        if (*text->at == '"') break;
        *lines += *text->at == '\n';
    }
    cell->end = text->at++;
    if (delimiter != ' ') skip_padding(text, delimiter);
    return ends_cell(*text, delimiter) ? NULL : "a cell goes on after its closing quote";
}

/* Markdown's **bold** and `code`. */
static span without_markup(span cell) {
    while (cell.end - cell.at > 2 && (*cell.at == '*' || *cell.at == '`') &&
           cell.end[-1] == *cell.at)
        cell = (span){cell.at + 1, cell.end - 1};
    return cell;
}

static const char *take_record(span *text, char delimiter, bool has_quotes, cells *record) {
    record->count = 0;
    record->lines = 1;
    do {
        if (record->count == MAX_CELLS) return "there are more than 16384 cells";
        skip_padding(text, delimiter);
        span cell = {text->at, text->at};
        /* ="1760" is how an export stops a spreadsheet from reformatting a cell. */
        if (has_quotes && (take_text(text, "\"") || take_text(text, "=\""))) {
            const char *fault = take_quoted(text, delimiter, &cell, &record->lines);
            if (fault != NULL) return fault;
        } else {
            while (!ends_cell(*text, delimiter)) cell.end = ++text->at;
        }
        record->at[record->count++] =
            delimiter == '|' ? without_markup(trimmed(cell)) : trimmed(cell);
    } while (!is_empty(*text) && *text->at++ != '\n');
    return NULL;
}

const char *take_cells(span *text, char delimiter, cells *record) {
    return take_record(text, delimiter, true, record);
}

void split_cells(span line, char delimiter, cells *record) {
    take_record(&line, delimiter, false, record);
}

span cell_at(const cells *record, int column) {
    return column >= 0 && column < record->count ? record->at[column] : span_of("");
}

bool has_cell(const cells *record, const char *word) {
    for (int i = 0; i < record->count; i++)
        if (is_word(record->at[i], word)) return true;
    return false;
}

int filled_cells(const cells *record) {
    int filled = 0;
    for (int i = 0; i < record->count; i++) filled += !is_empty(record->at[i]);
    return filled;
}
