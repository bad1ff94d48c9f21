#include "shapes/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "shapes/formats.h"

/* There is always room for a terminator after them. */
typedef struct bytes {
    char *at;
    size_t count;
} bytes;

static bool read_all(FILE *file, bytes *content, message *why) {
    const size_t limit = (size_t)MAX_FILE_MIB << 20;
    struct stat facts;
    bool too_large = fstat(fileno(file), &facts) == 0 && facts.st_size > (off_t)limit;
    for (size_t room = 1 << 16; !too_large && !feof(file); room *= 4) {
        content->at = resize_array(content->at, room + 2, 1);
        content->count += fread(content->at + content->count, 1, room + 1 - content->count, file);
        if (ferror(file)) return explain(why, "%s", strerror(errno));
        too_large = content->count > limit;
    }
    return !too_large || explain(why, "is larger than the limit of %d MiB", MAX_FILE_MIB);
}

static bool starts_with(const bytes *content, const char *mark) {
    return content->count >= strlen(mark) && memcmp(content->at, mark, strlen(mark)) == 0;
}

static bool check_format(const bytes *content, message *why) {
    if (starts_with(content, "PK\x03\x04") || starts_with(content, "\xD0\xCF\x11\xE0"))
        return explain(why, "is a workbook or an archive. Save it as CSV");
    return !starts_with(content, "\x1F\x8B") || explain(why, "is compressed. Unpack it first");
}

/* Into new memory, which is to be freed even on failure. */
static bool convert_to_utf8(const char *encoding, bytes from, bytes *to) {
    size_t room = from.count + from.count / 2;
    char *text = allocate_array(room + 1, 1), *end = text;
    iconv_t converter = iconv_open("UTF-8", encoding);
    const bool is_open = (intptr_t)converter != -1;
    const bool whole =
        is_open && iconv(converter, &from.at, &from.count, &end, &room) != (size_t)-1;
    if (is_open) iconv_close(converter);
    *to = (bytes){text, end - text};
    return whole;
}

bool is_utf8(span text) {
    bytes copy;
    const bool valid =
        convert_to_utf8("UTF-8", (bytes){(char *)text.at, text.end - text.at}, &copy);
    free(copy.at);
    return valid;
}

static bool decode(bytes *content, message *why) {
    if (!starts_with(content, "\xFF\xFE") && !starts_with(content, "\xFE\xFF")) return true;
    const bytes utf16 = *content;
    const bool whole = convert_to_utf8("UTF-16", utf16, content);
    free(utf16.at);
    return whole ||
           explain(why, "is UTF-16 that is damaged or cut short, or that iconv lacks here");
}

static bool tidy(bytes *content, message *why) {
    if (memchr(content->at, 0, content->count) != NULL)
        return explain(why,
                       "has NUL bytes, like UTF-32, or UTF-16 with no byte-order mark. Save it as "
                       "UTF-8. %s",
                       SHARED_TRACE);
    char *to = content->at;
    for (const char *from = to, *end = from + content->count; from < end; from++) {
        const bool is_last = from + 1 == end;
        if (*from == '\x1A' && is_last) break; /* DOS's end of file */
        if (*from == '\r' && !is_last && from[1] == '\n') continue;
        *to++ = (char)(*from == '\r' ? '\n' : *from);
    }
    *to = '\0';
    return true;
}

char *read_text_file(const char *path, message *why) {
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        explain(why, "%s", strerror(errno));
        return NULL;
    }
    bytes content = {allocate_array(1, 1), 0};
    const bool read = read_all(file, &content, why);
    fclose(file);
    if (read && check_format(&content, why) && decode(&content, why) && tidy(&content, why))
        return content.at;
    free(content.at);
    return NULL;
}
