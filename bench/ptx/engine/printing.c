/* printf and assert, which a kernel calls in CUDA's runtime. */
#include <stdio.h>

#include "ptx/engine/formats.h"
#include "ptx/engine/instructions.h"
#include "ptx/engine/memory.h"
#include "ptx/engine/sites.h"

enum { LONGEST_STRING = 4096 };

static uint64_t read_bytes(const step *s, unsigned lane, uint64_t address, int bytes) {
    request r = {.active = 1u << lane, bytes, bytes, LOADS};
    r.addresses[lane] = address;
    find_data(s, &r);
    uint64_t value = 0;
    memcpy(&value, r.data[lane], bytes);
    return value;
}

static uint64_t argument_of(const step *s, unsigned lane, int index) {
    const call *c = &s->launch->program->calls[s->instruction->target];
    return read_bytes(s, lane, address_of_variable(c->arguments[index]), sizeof(uint64_t));
}

static void read_string(const step *s, unsigned lane, uint64_t address, char text[LONGEST_STRING]) {
    int length = 0;
    while (length < LONGEST_STRING - 1 &&
           (text[length] = (char)read_bytes(s, lane, address + length, 1)) != '\0')
        length++;
    text[length] = '\0';
}

/* The values lie one after another, each aligned to its size. */
static uint64_t next_value(const step *s, unsigned lane, uint64_t *address, int bytes) {
    *address = (*address + bytes - 1) / bytes * bytes + bytes;
    return read_bytes(s, lane, *address - bytes, bytes);
}

/* Prints the conversion that starts at a %, and returns what follows it. The format is rebuilt,
 * so that the host's printf gets only the types that it is given. */
static const char *print_conversion(const step *s, unsigned lane, const char *at,
                                    uint64_t *values) {
    const int options = (int)strspn(at + 1, "-+ #0123456789."), start = 1 + options;
    const int sizes = (int)strspn(at + start, "hlz");
    const char letter = at[start + sizes];
    const bool is_long = sizes > 0 && at[start] != 'h';
    if (letter == '\0' || strchr("diouxXcpeEfFgGaAs", letter) == NULL) {
        printf("%.*s", letter == '%' ? 1 : start + sizes, at);
        return at + start + sizes + (letter == '%');
    }
    const bool is_integer = strchr("diouxX", letter) != NULL;
    const message format = message_of("%.*s%s%c", start < 20 ? start : 1, at,
                                      is_integer ? "ll" : "", letter == 'p' ? 's' : letter);
    const int bytes = letter == 'c' || (is_integer && !is_long) ? 4 : 8;
    const uint64_t value = next_value(s, lane, values, bytes);
    char text[LONGEST_STRING];
    if (letter == 's') read_string(s, lane, value, text);
    if (letter == 'p') snprintf(text, sizeof text, "0x%llx", (unsigned long long)value);
    if (is_integer)
        printf(format.text,
               (long long)extend(
                   value,
                   (type){strchr("di", letter) != NULL ? TYPE_SIGNED : TYPE_UNSIGNED, 8 * bytes}));
    else if (letter == 'c')
        printf(format.text, (int)value);
    else if (letter == 's' || letter == 'p')
        printf(format.text, text);
    else
        printf(format.text, real_value(value, (type){TYPE_FLOAT, 64}));
    return at + start + sizes + 1;
}

void run_printf(const step *s) {
    FOR_LANES(lane, s->active) {
        char format[LONGEST_STRING];
        read_string(s, lane, argument_of(s, lane, 0), format);
        uint64_t values = argument_of(s, lane, 1);
        for (const char *at = format; *at != '\0';) {
            if (*at == '%')
                at = print_conversion(s, lane, at, &values);
            else
                putchar(*at++);
        }
    }
}

_Noreturn void run_failed_assert(const step *s) {
    const unsigned lane = first_lane(s->active);
    char condition[LONGEST_STRING];
    read_string(s, lane, argument_of(s, lane, 0), condition);
    diagnose(stop_of(s), FLAW_FAULT, s->instruction->at.line, "an assertion failed: %.300s",
             condition);
    add_step(stop_of(s), s, lane, "finds it false");
    stop_launch(s->launch);
}
