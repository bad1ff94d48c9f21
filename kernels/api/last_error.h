/* The message behind rungs_last_error(). */
#pragma once
#include "rungs.h"

/* Records the message for this thread, and returns the status. */
rungs_status rungs_fail(rungs_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
