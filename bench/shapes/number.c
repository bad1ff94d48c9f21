#include "shapes/number.h"

#define SATURATION INT64_C(100000000000000000)
#define NOT_WHOLE "is not a whole number"

static int64_t append_digit(int64_t value, int digit) {
    return value < SATURATION ? value * 10 + digit : value;
}

static span take_digits(span *text) {
    const char *first = text->at;
    while (starts_with_digit(*text)) text->at++;
    return (span){first, text->at};
}

static int64_t append_digits(int64_t value, span digits) {
    for (; !is_empty(digits); digits.at++) value = append_digit(value, *digits.at - '0');
    return value;
}

/* The kind of separator, or 0 if there is none. */
static int take_separator(span *text) {
    if (take_text(text, ",")) return ',';
    if (take_text(text, ".")) return '.';
    if (take_text(text, "'") || take_text(text, "\xE2\x80\x99")) return '\'';
    return !is_empty(*text) && *text->at != '\t' && take_space(text) ? ' ' : 0;
}

typedef struct grouping {
    int separator, count;
} grouping;

static bool starts_exponent(span text) {
    return !is_empty(text) && (*text.at == 'e' || *text.at == 'E');
}

/* Appends each further group of three digits, while the separator stays the same. */
static grouping take_groups(span *text, int64_t *value) {
    grouping groups = {0, 0};
    for (span rest = *text;; *text = rest) {
        const int separator = take_separator(&rest);
        const span digits = take_digits(&rest);
        if (digits.end - digits.at != 3 || starts_exponent(rest) ||
            (groups.count > 0 && separator != groups.separator))
            return groups;
        *value = append_digits(*value, digits);
        groups = (grouping){separator, groups.count + 1};
    }
}

/* Moves the decimal mark to the right, over the fraction's digits. */
static const char *apply_exponent(span *text, span *fraction, int64_t *value) {
    text->at++;
    take_text(text, "+");
    const span digits = take_digits(text);
    const int64_t exponent = append_digits(0, digits);
    if (is_empty(digits) || exponent > 99) return NOT_WHOLE;
    if (!is_empty(*fraction) && fraction->end - fraction->at < exponent)
        return "may have been rounded. Write every digit";
    for (int i = 0; i < exponent; i++)
        *value = append_digit(*value, is_empty(*fraction) ? 0 : *fraction->at++ - '0');
    return NULL;
}

static bool is_ambiguous(grouping groups, bool decimal_comma, int64_t value) {
    if (groups.count != 1) return false;
    return groups.separator == '.' ||
           (groups.separator == ',' && decimal_comma && value % 1000 == 0);
}

const char *parse_whole(span text, bool decimal_comma, int64_t *value) {
    const bool negative = take_text(&text, "-") || take_text(&text, "\xE2\x88\x92");
    if (!negative) take_text(&text, "+");
    const span first = take_digits(&text);
    if (is_empty(first)) return NOT_WHOLE;
    /* An unquoted 1,024 leaves 024 in the next cell. */
    if (*first.at == '0' && first.end - first.at > 1)
        return "has a leading zero. Did a thousands separator split a number?";
    *value = append_digits(0, first);

    grouping groups = {0, 0};
    if (first.end - first.at <= 3 && *value > 0) groups = take_groups(&text, value);
    if (is_empty(text) && is_ambiguous(groups, decimal_comma, *value))
        return "is ambiguous: the mark could be decimal, or for thousands. Write plain digits";

    span fraction = {text.at, text.at};
    if (!is_empty(text) && *text.at != groups.separator &&
        (take_text(&text, ".") || take_text(&text, ",")))
        fraction = take_digits(&text);
    const char *fault = starts_exponent(text) ? apply_exponent(&text, &fraction, value) : NULL;
    if (fault != NULL) return fault;
    if (negative) *value = -*value;
    return is_empty(text) && append_digits(0, fraction) == 0 ? NULL : NOT_WHOLE;
}

bool is_whole(span text) {
    int64_t value = 0;
    return parse_whole(text, false, &value) == NULL;
}
