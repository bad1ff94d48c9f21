#include "ptx/runtime/ptxas_report.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char report_start[] __asm__("_binary_ptxas_log_start");
extern const char report_end[] __asm__("_binary_ptxas_log_end");

/* The number just before the first such words. */
static int number_before(const char *text, const char *words) {
    const char *at = strstr(text, words);
    if (at == NULL) return 0;
    while (at > text && isdigit((unsigned char)at[-1])) at--;
    return (int)strtol(at, NULL, 10);
}

resources resources_of(const char *mangled_name, const program *p) {
    resources r = {0};
    for (const variable *v = p->variables; v < p->variables + p->variable_count; v++)
        if (v->space == SPACE_SHARED) r.shared_bytes += (int)v->bytes;

    const size_t room = strlen(mangled_name) + 32;
    char *heading = allocate_array(room, 1);
    snprintf(heading, room, "Function properties for %s\n", mangled_name);
    char *report = strndup(report_start, (uintptr_t)report_end - (uintptr_t)report_start);
    const char *own = strstr(report, heading);
    if (own != NULL) {
        r.registers = number_before(own, " registers");
        r.local_bytes = number_before(own, " bytes stack frame");
        r.spill_bytes = number_before(own, " bytes spill stores");
    }
    free(report);
    free(heading);
    return r;
}
