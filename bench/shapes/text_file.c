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

/* NULL for any other encoding. Without a mark, digits and line ends give UTF-16 away: every second
 * byte of theirs is 0. */
static const char *utf16_kind(const bytes *content) {
    if (starts_with(content, "\xFF\xFE")) return "UTF-16LE";
    if (starts_with(content, "\xFE\xFF")) return "UTF-16BE";
    const size_t sample = content->count < 4096 ? content->count : 4096;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < sample; i++) zeros[i % 2] += content->at[i] == 0;
    if (zeros[0] + zeros[1] <= sample / 8) return NULL;
    return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

static bool decode(bytes *content, message *why) {
    const char *encoding = utf16_kind(content);
    if (encoding == NULL) return true;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return explain(why, "is %s, which iconv lacks here", encoding);
    bytes from = *content;
    size_t room = from.count / 2 * 3;
    char *text = allocate_array(room + 1, 1), *end = text;
    const bool whole = iconv(converter, &from.at, &from.count, &end, &room) != (size_t)-1;
    iconv_close(converter);
    free(content->at);
    *content = (bytes){text, end - text};
    return whole ||
           explain(why, "is not text, or is UTF-16 that is damaged or cut short. %s", SHARED_TRACE);
}

static bool tidy(bytes *content, message *why) {
    if (memchr(content->at, 0, content->count) != NULL)
        return explain(why, "is not text in UTF-8, UTF-16 or a Windows code page: it has a NUL. %s",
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
