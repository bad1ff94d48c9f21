#include "core/common.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *outcome_name(outcome value) {
    static const char *const names[] = {"ok", "wrong", "failed", "unsupported", "skipped"};
    return names[value];
}

message message_of(const char *format, ...) {
    message made;
    va_list values;
    va_start(values, format);
    vsnprintf(made.text, sizeof made.text, format, values);
    va_end(values);
    return made;
}

bool explain(message *why, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(why->text, sizeof why->text, format, values);
    va_end(values);
    return false;
}

void append_text(message *to, const char *joint, const char *more) {
    *to = message_of("%.280s%s%.100s", to->text, to->text[0] != '\0' ? joint : "", more);
}

message utc_now(void) {
    const time_t now = time(NULL);
    message date = {0};
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    return date;
}

bool ends_with(const char *word, const char *ending) {
    const size_t length = strlen(word);
    return length >= strlen(ending) && strcmp(word + length - strlen(ending), ending) == 0;
}

void complain(const char *format, ...) {
    fflush(stdout);
    fputs("sgemm-bench: ", stderr);
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
}

void *allocate_array(size_t count, size_t size) {
    return resize_array(NULL, count, size);
}

static void *or_exit(void *allocated) {
    if (allocated != NULL) return allocated;
    complain("out of host memory");
    exit(EXIT_WRONG);
}

void *allocate_zeros(size_t count, size_t size) {
    return or_exit(calloc(count, size));
}

void *resize_array(void *array, size_t count, size_t size) {
    return or_exit(realloc(array, count * size));
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static volatile sig_atomic_t was_interrupted;

static void note_interrupt(int signal_number) {
    (void)signal_number;
    was_interrupted = 1;
}

void catch_interrupts(void) {
    const struct sigaction action = {.sa_handler = note_interrupt,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
}

bool interrupted(void) {
    return was_interrupted;
}
