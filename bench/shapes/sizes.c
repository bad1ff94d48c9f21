#include "shapes/sizes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "shapes/span.h"

#define FORMS "N, MxNxK, FIRST:LAST:STEP or FIRST:LAST:xFACTOR"

/* One item of the list, and how far it has been read. */
typedef struct item {
    const char *start;
    span rest;
    bool is_sgemv;
    message *why;
} item;

static bool refuse(const item *it, const char *cause) {
    const int length = it->rest.end - it->start > 60 ? 60 : (int)(it->rest.end - it->start);
    return explain(it->why, "--sizes: \"%.*s\" %s", length, it->start, cause);
}

static void skip_spaces(item *it) {
    while (!is_empty(it->rest) && isspace((unsigned char)*it->rest.at)) it->rest.at++;
}

static bool take(item *it, const char *token) {
    skip_spaces(it);
    return take_text(&it->rest, token);
}

static bool take_times(item *it) {
    return take(it, "x") || take(it, "X") || take(it, "\xC3\x97"); /* the multiplication sign */
}

static bool take_number(item *it, int *number) {
    skip_spaces(it);
    const char *first = it->rest.at;
    int64_t value = 0;
    for (; starts_with_digit(it->rest); it->rest.at++)
        if (value <= MAX_DIMENSION) value = value * 10 + (*it->rest.at - '0');
    if (it->rest.at == first) return refuse(it, "is not " FORMS);
    /* Otherwise 4,096 would quietly be the two sizes 4 and 96. */
    if (*first == '0' && it->rest.at - first > 1)
        return refuse(it, "has a leading zero. Commas separate sizes: write 4096, not 4,096");
    if (value < 1 || value > MAX_DIMENSION)
        return refuse(it, "has a number outside 1 to 2000000000");
    *number = (int)value;
    return true;
}

static bool expect(const item *it, bool found) {
    return found || refuse(it, "is not " FORMS);
}

static bool at_end(item *it) {
    skip_spaces(it);
    return expect(it, is_empty(it->rest));
}

static bool add(const item *it, size_list *sizes, shape size) {
    if (sizes->count == MAX_SIZES)
        return refuse(it, "takes the list past its limit of 10000 sizes");
    sizes->at[sizes->count++] = size;
    return true;
}

static shape square(const item *it, int dimension) {
    return (shape){dimension, it->is_sgemv ? 1 : dimension, dimension};
}

static bool parse_range(item *it, int first, size_list *sizes) {
    int last = 0, step = 0;
    if (!take_number(it, &last) || !expect(it, take(it, ":"))) return false;
    const bool multiply = take_times(it);
    if (!take_number(it, &step) || !at_end(it)) return false;
    if (last < first) return refuse(it, "ends before it starts");
    if (multiply && step < 2) return refuse(it, "needs a factor of 2 or more");
    for (int64_t n = first; n <= last; n = multiply ? n * step : n + step)
        if (!add(it, sizes, square(it, (int)n))) return false;
    return true;
}

static bool parse_item(item *it, size_list *sizes) {
    shape size = {0};
    if (!take_number(it, &size.m)) return false;
    if (take(it, ":")) return parse_range(it, size.m, sizes);
    size = square(it, size.m);
    if (take_times(it) &&
        !(take_number(it, &size.n) && expect(it, take_times(it)) && take_number(it, &size.k)))
        return false;
    if (!at_end(it)) return false;
    if (it->is_sgemv && size.n != 1)
        return refuse(it, "has an n other than 1. For sgemv, write Mx1xK, where op(A) is M x K");
    return add(it, sizes, size);
}

#define DIGITS "0123456789"

/* Whether the comma between two items may instead be inside a number. Lists such as 64,128
 * are common, so between lone sizes it takes a number such as 1,760 or 16,384. */
static bool may_be_for_thousands(const char *left, const char *right) {
    const char *end = left + strlen(left), *last = end;
    while (last > left && isdigit((unsigned char)last[-1])) last--;
    if (end - last < 1 || end - last > 3 || strspn(right, DIGITS) != 3) return false;
    if (strchr(left, ':') != NULL || strchr(right, ':') != NULL) return false;
    const bool left_is_lone = left[strspn(left, DIGITS " ")] == '\0';
    const bool right_is_lone = right[strspn(right, DIGITS " ")] == '\0';
    if (!left_is_lone || !right_is_lone) return left_is_lone || right_is_lone;
    return end - last == 1 || (1000 * strtol(last, NULL, 10) + strtol(right, NULL, 10)) % 4096 == 0;
}

/* Warns of the first run of items that could be a single number. */
static message warn_of_thousands(const char *text) {
    message joined = {""}, next, warning = {""};
    const char *start = text;
    for (const char *at = text, *end;; at = end + 1) {
        end = at + strcspn(at, ",");
        explain(&next, "%.*s", (int)(end - at), at);
        if (may_be_for_thousands(joined.text, next.text)) {
            joined = message_of("%s%s", joined.text, next.text);
            explain(&warning,
                    "warning: --sizes reads \"%.*s\" as separate sizes. If you mean %s, write it "
                    "without commas",
                    (int)(end - start), start, joined.text);
        } else if (warning.text[0] == '\0') {
            joined = next;
            start = at;
        } else {
            return warning;
        }
        if (*end == '\0') return warning;
    }
}

bool parse_sizes(const char *text, blas_routine routine, size_list *sizes, message *why) {
    sizes->count = 0;
    sizes->warning = warn_of_thousands(text);
    for (;;) {
        item it = {text, {text, text + strcspn(text, ",")}, routine == ROUTINE_SGEMV, why};
        if (!parse_item(&it, sizes)) return false;
        if (*it.rest.end == '\0') return true;
        text = it.rest.end + 1;
    }
}
