#include "shapes/load.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "shapes/formats.h"
#include "shapes/text_file.h"

/* data/deepbench/shapes.csv, which the build turns into numbers. */
static const char deepbench[] = {
#include "deepbench_bytes.h"
    0};

message source_name(const char *source) {
    enum { LONGEST = 160 };
    const size_t length = strlen(source);
    message name;
    int used = snprintf(name.text, sizeof name.text, "%s", length > LONGEST ? "..." : "");
    if (length > LONGEST) source += length - LONGEST;
    for (; *source != '\0' && used < LONGEST + 3; source++) {
        const unsigned char c = (unsigned char)*source;
        used +=
            snprintf(name.text + used, sizeof name.text - used, iscntrl(c) ? "\\x%02X" : "%c", c);
    }
    return name;
}

message sources_name(const source_list *sources) {
    const message first = source_name(sources->at[0]);
    return sources->count > 1 ? message_of("%s and %d more", first.text, sources->count - 1)
                              : first;
}

/* All zeros for what is not a plain file. */
typedef struct file_id {
    dev_t device;
    ino_t inode;
} file_id;

static file_id id_of(const char *path) {
    struct stat facts;
    const bool is_file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    return is_file ? (file_id){facts.st_dev, facts.st_ino} : (file_id){0, 0};
}

static bool is_same_file(file_id a, file_id b) {
    return a.inode != 0 && a.inode == b.inode && a.device == b.device;
}

bool is_among(const char *path, const source_list *sources) {
    const file_id sought = id_of(path);
    for (int i = 0; i < sources->count; i++)
        if (is_same_file(sought, id_of(sources->at[i]))) return true;
    return false;
}

static bool is_built_in(const char *source) {
    return strcmp(source, "deepbench") == 0 || strcmp(source, "random") == 0;
}

/* A file that is named twice would have its calls counted twice. */
static bool check_distinct(const source_list *sources, message *why) {
    file_id ids[MAX_SOURCES];
    for (int i = 0; i < sources->count; i++) {
        ids[i] = is_built_in(sources->at[i]) ? (file_id){0, 0} : id_of(sources->at[i]);
        for (int j = 0; j < i; j++)
            if (is_same_file(ids[i], ids[j]) || strcmp(sources->at[i], sources->at[j]) == 0)
                return explain(why, "--shapes names %s twice", source_name(sources->at[i]).text);
    }
    return true;
}

static bool is_blank(const char *text) {
    return text[strspn(text, " \t\n\xEF\xBB\xBF")] == '\0';
}

static message why_no_shapes(const char *text, const reader *r) {
    const shape_list *list = r->list;
    if (r->rows > 0 || (is_trace(span_of(text)) && list->cut_short + list->missing_start > 0))
        return message_of("has no FP32 product to run (%s)", shape_list_account(list).text);
    if (is_trace(span_of(text)))
        return message_of("is a cuBLASLt log with no product. Record it with CUBLASLT_LOG_LEVEL=2");
    if (is_blank(text)) return message_of("is empty");
    if (list->commented_out > 0 && list->count == 0)
        return message_of("has no shapes but those commented out by \"# \"");
    if (r->stated != 0) return message_of("has a header, but no shapes below it. %s", FORMATS_READ);
    return message_of("has no header and no shape. %s", FORMATS_READ);
}

static void note_stated(shape_list *list, unsigned fields, const char *source) {
    for (field f = 0; f < FIELDS; f++)
        if (fields & 1u << f && list->stated_by[f] == NULL) list->stated_by[f] = source;
}

static bool read_table_or_list(reader *r) {
    const header_place header = find_header(r->rest);
    return header.kind != HEADER_NONE ? read_table(r, header) : read_bare_list(r);
}

static const char *encoding_hint(span text, int line) {
    for (int i = 1; i < line; i++) take_line(&text);
    return is_utf8(take_line(&text)) ? "" : ". The line is not UTF-8. Save the file as UTF-8";
}

static bool parse_text(const char *source, const char *text, bool is_alone, reader r) {
    message *why = r.why, cause;
    r.why = &cause;
    r.rest = span_of(text);
    take_text(&r.rest, "\xEF\xBB\xBF");
    const bool is_log = is_trace(r.rest);
    const bool read = is_log ? read_trace(&r) : read_table_or_list(&r);
    note_stated(r.list, r.stated, source);
    if (!read)
        return explain(why, "%s, line %d: %s%s", source_name(source).text, r.line, cause.text,
                       encoding_hint(span_of(text), r.line));
    if (is_alone ? r.list->count > 0 : r.rows > 0) return true;
    /* Some of a program's processes make no product, and still leave a log. */
    if (is_alone || !(is_log || is_blank(text)))
        return explain(why, "%s: %s", source_name(source).text, why_no_shapes(text, &r).text);
    r.list->empty_files++;
    return true;
}

bool parse_shapes(const char *source, const char *text, const problem *defaults, shape_list *list,
                  message *why) {
    return parse_text(source, text, true,
                      (reader){.defaults = *defaults, .list = list, .why = why});
}

static bool load_deepbench(reader r) {
    const size_t named = strlen(r.list->ignored);
    const bool more = r.list->more_ignored, read = parse_text("deepbench", deepbench, false, r);
    r.list->ignored[named] = '\0'; /* the user did not write its columns */
    r.list->more_ignored = more;
    return read;
}

static bool load_random(reader r) {
    if (r.defaults.routine == ROUTINE_SGEMV)
        return explain(r.why, "--shapes random does not apply to sgemv, whose n is 1");
    shape_list drawn = {0};
    draw_random_shapes(&r.defaults, &drawn);
    for (int i = 0; i < drawn.count; i++) shape_list_add(r.list, &drawn.at[i], REPEATS_ADD_UP);
    r.list->rows += drawn.count;
    shape_list_free(&drawn);
    note_stated(r.list, 1u << FIELD_TRANSA | 1u << FIELD_TRANSB, "random");
    return true;
}

static bool load_source(const char *source, bool is_alone, reader r) {
    if (strcmp(source, "deepbench") == 0) return load_deepbench(r);
    if (strcmp(source, "random") == 0) return load_random(r);
    message cause;
    char *text = read_text_file(source, &cause);
    if (text == NULL) return explain(r.why, "%s: %s", source_name(source).text, cause.text);
    const bool read = parse_text(source, text, is_alone, r);
    free(text);
    return read;
}

bool load_shapes(const source_list *sources, const problem *defaults, shape_list *list,
                 message *why) {
    if (!check_distinct(sources, why)) return false;
    const reader fresh = {.defaults = *defaults, .list = list, .why = why};
    for (int i = 0; i < sources->count; i++)
        if (!load_source(sources->at[i], sources->count == 1, fresh)) return false;
    return list->count > 0 || explain(why, "%s: have no FP32 product to run (%s)",
                                      sources_name(sources).text, shape_list_account(list).text);
}
