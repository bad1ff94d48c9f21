#include "user/items.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shapes/text_file.h"

enum { LABEL_WIDTH = 10, INDENT = 2 + LABEL_WIDTH + 1, TEXT_WIDTH = 100 - INDENT };

void print_label(const char *label) {
    printf("  %-*s ", LABEL_WIDTH, label);
}

void print_item(const char *label, const char *format, ...) {
    char whole[2 * sizeof(message)];
    va_list values;
    va_start(values, format);
    vsnprintf(whole, sizeof whole, format, values);
    va_end(values);
    for (const char *text = whole; *text != '\0'; label = "") {
        int length = (int)strcspn(text, "\n");
        if (length > TEXT_WIDTH) {
            int space = TEXT_WIDTH;
            while (space > 0 && text[space] != ' ') space--;
            length = space > 0 ? space : (int)strcspn(text, " \n");
        }
        print_label(label);
        printf("%.*s\n", length, text);
        text += length + (text[length] != '\0');
    }
}

message line_name(const source_line *line) {
    const char *slash = strrchr(line->file, '/');
    return message_of("%.300s:%d", slash != NULL ? slash + 1 : line->file, line->number);
}

/* Empty if the file has gone. A control character must not reach the terminal. */
static message text_of_line(const source_line *line) {
    message text = {""}, unread;
    char *whole = read_text_file(line->file, &unread);
    const char *at = whole;
    for (int number = 1; at != NULL && number < line->number; number++) {
        at = strchr(at, '\n');
        if (at != NULL) at++;
    }
    if (at != NULL) {
        at += strspn(at, " \t");
        explain(&text, "%.*s", (int)strcspn(at, "\n"), at);
    }
    for (char *c = text.text; *c != '\0'; c++)
        if (iscntrl((unsigned char)*c)) *c = ' ';
    free(whole);
    return text;
}

void print_source(const source_line *at, const source_line *caller) {
    if (at->number == 0) {
        print_item("line", "none of yours: it is in the toolkit's headers");
        return;
    }
    print_item("line", "%s: %s", line_name(at).text, text_of_line(at).text);
    if (caller->number != 0 &&
        (caller->number != at->number || strcmp(caller->file, at->file) != 0))
        print_item("", "called at %s: %s", line_name(caller).text, text_of_line(caller).text);
}
