#include "shapes/survey.h"

#include <ctype.h>
#include <string.h>

#include "shapes/columns.h"
#include "shapes/mnk.h"
#include "shapes/number.h"
#include "shapes/text_file.h"

/* This many values decide a column's kind, but a count must be valid in every row. */
enum { SAMPLE = 200 };

static bool is_made_of(keyword word, const char *letters, size_t least, size_t most) {
    const size_t length = strlen(word.text);
    return length >= least && length <= most && strspn(word.text, letters) == length;
}

/* Whether no letter or digit is beside this part of the text. */
static bool stands_alone(span part, span text) {
    return (part.at == text.at || !isalnum((unsigned char)part.at[-1])) &&
           (part.end == text.end || !isalnum((unsigned char)*part.end));
}

span transposes_in_label(span label) {
    for (const char *c = label.at; label.end - c >= 2; c++) {
        const span pair = {c, c + 2}, letter = {c + 1, c + 2};
        if (stands_alone(pair, label) && is_made_of(keyword_of(pair), "nt", 2, 2)) return pair;
        /* Keep the rest of the label too, to tell A.T @ B from A @ B.T. */
        if ((*c == '.' || *c == '^') && is_word(letter, "t") && stands_alone(letter, label))
            return (span){letter.at, label.end};
    }
    return span_of("");
}

/* A number that is not UTF-8 passes here, so that it is refused and its column not ignored. */
static bool is_count(span cell, bool decimal_comma) {
    int64_t value = 0;
    if (parse_whole(cell, decimal_comma, &value) == NULL) return value >= 1 && value <= MAX_CALLS;
    return starts_with_digit(cell) && !is_utf8(cell);
}

static void add_value(value_counts *c, span cell, bool decimal_comma) {
    if (is_empty(cell)) return;
    if (c->of[VALUE_ANY] == SAMPLE) {
        if (c->of[VALUE_COUNT] > 0 && !is_count(cell, decimal_comma)) c->of[VALUE_COUNT] = 0;
        return;
    }
    const keyword word = keyword_of(cell);
    const bool is_order = is_storage_order(cell);
    c->of[VALUE_ANY]++;
    c->of[VALUE_LETTER] += is_made_of(word, "nt", 1, 1);
    c->of[VALUE_TRANSPOSE] += is_transpose(cell);
    c->of[VALUE_PAIR] += is_made_of(word, "nt", 2, 2);
    c->of[VALUE_YES_NO] += is_any(word, "y f");
    c->of[VALUE_NN] += is_any(word, "nn");
    c->of[VALUE_ORDER] += is_order;
    c->of[VALUE_STORAGE] += is_order || is_made_of(word, "nt", 1, 3) ||
                            is_made_of(word, "rc", 2, 3) ||
                            is_any(word, "opn opt trans notrans transpose notranspose transposed "
                                         "rowrow rowcol colrow colcol") ||
                            contains_any(word, "major cublasop cblastrans cblasnotrans");
    c->of[VALUE_LABEL] += !is_empty(transposes_in_label(cell));
    /* CBLAS numbers its layouts from 101, and its transposes from 111. */
    c->of[VALUE_CODE] += !starts_with_digit(cell) || is_transpose(cell) ||
                         (find_text(cell, ".") == NULL && is_any(word, "0 1 2 101 102 111 112"));
    c->of[VALUE_COUNT] += is_count(cell, decimal_comma);
    c->of[VALUE_MNK] += is_mnk(cell);
}

value_counts *count_values(const cells *names, span rows, char delimiter) {
    value_counts *counts = allocate_array(names->count, sizeof *counts);
    memset(counts, 0, names->count * sizeof *counts);
    shape_columns columns = find_shape_columns(names);
    static cells row; /* too large for the stack */
    for (int count = 0; count <= MAX_ROWS && !is_empty(rows);) {
        if (take_text(&rows, "# ")) {
            take_line(&rows);
            continue;
        }
        if (take_cells(&rows, delimiter, &row) != NULL) break;
        /* Several columns may have a shape's name, and the first row shows which is meant. */
        for (int i = 0; count == 0 && columns.mnk != ABSENT && i < row.count; i++)
            if (is_mnk(row.at[i]) && is_mnk_heading(cell_at(names, i))) columns.mnk = i;
        if (is_next_header(&row, columns)) break;
        if (!has_shape(&row, columns)) continue;
        count++;
        for (int i = 0; i < row.count && i < names->count; i++)
            add_value(&counts[i], row.at[i], delimiter == ';');
    }
    return counts;
}
