#include "report/standard_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY); /* so writing still fails */
}

bool stdout_is_written(void) {
    return fflush(stdout) == 0 && !ferror(stdout);
}

/* A stream remembers that a write failed but not why, so this tries one more. */
const char *stdout_error(void) {
    return strerror(write(STDOUT_FILENO, "\n", 1) < 0 ? errno : EIO);
}
