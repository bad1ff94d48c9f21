#include "api/last_error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[512];

rungs_status rungs_fail(rungs_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return status;
}

const char *rungs_last_error(void) {
    return message;
}
