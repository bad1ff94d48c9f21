/* Standard streams that are closed, or cannot be written. */
#pragma once
#include <stdbool.h>

/* Opens /dev/null on any that is closed, or the next file opened would get its descriptor. */
void reserve_standard_streams(void);

/* Whether all that was printed so far has left the process. */
bool stdout_is_written(void);

/* The reason, if it has not. */
const char *stdout_error(void);
