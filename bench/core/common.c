#include "core/common.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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

void *resize_array(void *array, size_t count, size_t size) {
    void *resized = realloc(array, count * size);
    if (resized != NULL) return resized;
    complain("out of host memory");
    exit(EXIT_WRONG);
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
