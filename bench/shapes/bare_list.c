/* Lines of MxNxK, with no header. */
#include <ctype.h>
#include <string.h>

#include "shapes/formats.h"
#include "shapes/mnk.h"

#define DELIMITERS ",;\t"

static bool take_quotes(span *text) {
    if (text->end - text->at < 2 || *text->at != '"' || text->end[-1] != '"') return false;
    *text = trimmed((span){text->at + 1, text->end - 1});
    return true;
}

/* The comma of 64x64x16,384 could also end the shape. That of 1,024 could not. */
static bool has_ambiguous_comma(span dimension) {
    return find_text(dimension, ",") != NULL && find_text(dimension, ",0") == NULL;
}

static bool read_shape(reader *r, span item, const char *order) {
    const bool in_quotes = take_quotes(&item);
    span dimensions[3];
    const int count = split_mnk(item, dimensions);
    /* A space cannot end a shape, since it may be for thousands. */
    if (count >= 5 && find_text(dimensions[2], " ") != NULL)
        return explain(r->why, "%s is not MxNxK. Put commas between shapes, not just spaces",
                       quoted(item).text);
    if (count != 3)
        return explain(r->why, "%s is not MxNxK, and no header above it names columns m, n and k",
                       quoted(item).text);
    if (!in_quotes && find_text(dimensions[1], ",") == NULL &&
        (has_ambiguous_comma(dimensions[0]) || has_ambiguous_comma(dimensions[2])))
        return explain(r->why, "%s is ambiguous: a comma could be for thousands, or end the shape",
                       quoted(item).text);
    problem p = r->defaults;
    return read_mnk(r, dimensions, order, &p) && count_row(r) && add_problem(r, p, REPEATS_ADD_UP);
}

static bool read_line(reader *r, span line, const char *order) {
    span dimensions[3];
    if (split_mnk(line, dimensions) <= 3) return read_shape(r, line, order);
    while (!is_empty(line)) {
        span item = {line.at, line.at};
        while (item.end < line.end && strchr(DELIMITERS, *item.end) == NULL) item.end++;
        line.at = item.end + (item.end < line.end);
        if (!is_empty(trimmed(item)) && !read_shape(r, trimmed(item), order)) return false;
    }
    return true;
}

/* The line without its comment, and without a spreadsheet's empty cells at either end. */
static span content_of(span line) {
    const char *comment = find_text(line, "#");
    if (comment != NULL) line.end = comment;
    line = trimmed(line);
    while (!is_empty(line) && strchr(DELIMITERS, *line.at) != NULL) line.at++;
    while (!is_empty(line) && strchr(DELIMITERS, line.end[-1]) != NULL) line.end--;
    return trimmed(line);
}

/* A title has words, and nothing that could be a mistyped shape. */
static bool is_title(span line) {
    take_quotes(&line);
    span dimensions[3];
    if (split_mnk(line, dimensions) >= 3 &&
        has_digit(dimensions[0]) + has_digit(dimensions[1]) + has_digit(dimensions[2]) >= 2)
        return false;
    take_text(&line, "-");
    return !starts_with_digit(line);
}

/* Such as "m=64 n=64 k=64" or "(64, 64, 64)", but not a date or a time. */
static bool has_three_numbers(span line) {
    int numbers = 0;
    for (const char *c = line.at; c < line.end; c++)
        numbers += is_digit(*c) && (c == line.at || strchr(" \t,;=([|", c[-1]) != NULL);
    return numbers >= 3;
}

static bool is_commented_out(span line) {
    line = trimmed(line);
    span parts[3];
    return take_text(&line, "#") && split_mnk(line, parts) >= 3 && has_digit(parts[0]) &&
           starts_with_digit(parts[1]) && starts_with_digit(parts[2]);
}

/* A line that says only "M x K x N", or the like, gives the order of the dimensions. */
static const char *order_after(span line, const char *order) {
    const keyword word = keyword_of(line);
    span letters = span_of(word.text);
    if (take_text(&letters, "shape") || take_text(&letters, "size")) take_text(&letters, "s");
    const char *named =
        letters.at[strspn(letters.at, "mnkx")] == '\0' ? order_in_heading(line) : NULL;
    return named != NULL ? named : order;
}

/* Where not one shape has been read, the file is more likely of another kind than mistyped. */
static bool refuse_format(reader *r, span line) {
    bool has_words = false;
    for (const char *c = line.at; c < line.end; c++)
        has_words |= isalpha((unsigned char)*c) && tolower((unsigned char)*c) != 'x';
    span parts[3];
    if (!has_words && split_mnk(line, parts) >= 3) return false;
    return explain(r->why, "%s is not MxNxK, and no header is above it. %s", quoted(line).text,
                   FORMATS_READ);
}

bool read_bare_list(reader *r) {
    const char *order = "mnk";
    for (r->line = 1; !is_empty(r->rest); r->line++) {
        const span whole = take_line(&r->rest), line = content_of(whole);
        order = order_after(whole, order);
        r->list->commented_out += is_commented_out(whole);
        if (is_empty(line)) continue;
        if (r->rows == 0 && r->line <= MAX_TITLE_LINES && is_title(line))
            r->list->above_start += has_three_numbers(line);
        else if (!read_line(r, line, order))
            return r->rows == 0 && refuse_format(r, line);
    }
    return true;
}
