/* The lines of a report on a user's kernel: each has a label, and then its text. */
#pragma once
#include "diagnosis/diagnosis.h"

void print_label(const char *label);

/* Wrapped between words, and at any newline. Nothing at all for an empty text. */
void print_item(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Such as "mine.cu:12". */
message line_name(const source_line *line);

/* Quotes the line, and its caller's if that is another. */
void print_source(const source_line *at, const source_line *caller);
