/* Reading a text file whole, however Windows or a spreadsheet saved it. */
#pragma once
#include "shapes/span.h"

enum { MAX_FILE_MIB = 256 };

/* The text of a file or a pipe, to be freed, with every line ending in LF alone. UTF-16 with a
 * byte-order mark becomes UTF-8. Any other file is taken as UTF-8 unchecked, so that a stray byte
 * matters only where it is read. On failure NULL, and `why` continues the file's name. */
char *read_text_file(const char *path, message *why);

bool is_utf8(span text);
