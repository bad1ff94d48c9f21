/* Reading a text file whole, however Windows or a spreadsheet saved it. */
#ifndef BENCH_SHAPES_TEXT_FILE_H
#define BENCH_SHAPES_TEXT_FILE_H

#include "core/common.h"

enum { MAX_FILE_MIB = 256 };

/* The text of a file or a pipe, to be freed, with every line ending in LF alone. UTF-16 becomes
 * UTF-8, and other bytes stay as they are. On failure NULL, and `why` continues the file's name. */
char *read_text_file(const char *path, message *why);

#endif
