/* Standard streams that are closed, or cannot be written. */
#ifndef BENCH_REPORT_STANDARD_STREAMS_H
#define BENCH_REPORT_STANDARD_STREAMS_H

#include <stdbool.h>

/* Otherwise the next file to be opened would take a closed stream's number, and its text. */
void reserve_standard_streams(void);

/* Whether all that was printed so far has left the process. */
bool stdout_is_written(void);

/* The reason, if it has not. */
const char *stdout_error(void);

#endif
