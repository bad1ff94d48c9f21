#include "cost/tuning_file.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, MOST_LINE_BYTES = 300 };
static const char FIRST_WORD[] = RUNGS_TUNING_WORD, BLANKS[] = " \t", BOM[] = "\xEF\xBB\xBF";

typedef struct name {
    char text[128];
} name;

/* Such as "128x64x16.", which starts the names of the variant's constants. */
static name variant_prefix(const rungs_model *model, int index) {
    const rungs_variant v = model->formula->variant(model, index);
    name made = {""};
    int used = 0;
    for (int i = 0; i < RUNGS_MOST_SIZES && v.sizes[i] != 0; i++)
        used += snprintf(made.text + used, sizeof made.text - used, "%s%d", i > 0 ? "x" : "",
                         v.sizes[i]);
    made.text[used] = '.';
    return made;
}

static uint32_t hash_text(uint32_t hash, const char *text) { /* FNV-1a, with the final NUL */
    do hash = (hash ^ (unsigned char)*text) * 16777619u;
    while (*text++ != '\0');
    return hash;
}

static uint32_t hash_constants(uint32_t hash, rungs_constants list) {
    for (int i = 0; i < list.count; i++) hash = hash_text(hash, list.at[i].name);
    return hash;
}

/* Builds that know the same names have the same hash, so a name that one lacks is a mistake. */
static name hash_of_names(const rungs_tuning *tuning) {
    uint32_t hash = 2166136261u;
    for (int i = 0; i < tuning->count; i++) {
        const rungs_model *model = tuning->sections[i].model;
        hash = hash_constants(hash_text(hash, model->name), model->formula->shared);
        hash = hash_constants(hash, model->formula->per_variant);
        for (int v = 0; v < model->variants; v++)
            hash = hash_text(hash, variant_prefix(model, v).text);
    }
    name made;
    snprintf(made.text, sizeof made.text, "%08" PRIx32, hash);
    return made;
}

enum { CARD, CODE, SMS, SHARED_BYTES, NAMES, HEADER_KEYS };
static const char *const header_keys[] = {"card", "code", "sms", "shared_bytes", "names"};

typedef struct parser {
    rungs_tuning *tuning;
    rungs_parse_error *error;
    enum { AT_START, IN_HEADER, IN_SECTION, AT_END } place;
    bool has_our_names;
    rungs_section *section;           /* NULL in one for a kernel that this build lacks */
    bool seen[RUNGS_MOST_VALUES + 1]; /* in the header, or in this section; the last is its mark */
    name prefixes[RUNGS_MOST_VARIANTS];
} parser;

__attribute__((format(printf, 2, 3))) static bool refuse(parser *p, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(p->error->text, sizeof p->error->text, format, values);
    va_end(values);
    return false;
}

static char *trimmed(char *text) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]) != NULL) length--;
    text[length] = '\0';
    return text;
}

static bool read_count(const char *text, int *count) {
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 9 || text[digits] != '\0') return false;
    *count = (int)strtol(text, NULL, 10);
    return true;
}

static bool is_first_time(parser *p, int index, const char *key) {
    if (p->seen[index]) return refuse(p, "%.80s is given twice", key);
    p->seen[index] = true;
    return true;
}

static bool read_version(parser *p, char *line) {
    int version = 0;
    if (strncmp(line, FIRST_WORD, strlen(FIRST_WORD)) != 0 ||
        !read_count(trimmed(line + strlen(FIRST_WORD)), &version) || version == 0)
        return refuse(p, "this is not a tuning file, which starts with \"%s %d\"", FIRST_WORD,
                      VERSION);
    if (version > VERSION)
        return refuse(p, "the file has version %d, and this release of Rungs reads only version %d",
                      version, VERSION);
    p->place = IN_HEADER;
    return true;
}

static bool read_header_value(parser *p, const char *key, const char *value) {
    rungs_card *card = &p->tuning->card;
    int which = 0;
    while (which < HEADER_KEYS && strcmp(key, header_keys[which]) != 0) which++;
    if (which == HEADER_KEYS) return refuse(p, "\"%.80s\" says nothing about a card", key);
    if (!is_first_time(p, which, key)) return false;
    if (which == CARD)
        snprintf(card->name, sizeof card->name, "%.255s", value);
    else if (which == NAMES)
        p->has_our_names = strcmp(value, hash_of_names(p->tuning).text) == 0;
    else if (which == CODE)
        return (strncmp(value, "sm_", 3) == 0 && read_count(value + 3, &card->capability)) ||
               refuse(p, "code is \"%.40s\", but must be like sm_80", value);
    else if (!read_count(value, which == SMS ? &card->multiprocessors : &card->shared_bytes))
        return refuse(p, "%s is \"%.40s\", but must be a whole number", key, value);
    return true;
}

static int find_constant(rungs_constants list, const char *key) {
    for (int i = 0; i < list.count; i++)
        if (strcmp(list.at[i].name, key) == 0) return i;
    return -1;
}

/* Its index among the section's values, or -1. */
static int find_value(const parser *p, const char *key) {
    const rungs_model *model = p->section->model;
    const char *dot = strchr(key, '.');
    if (dot == NULL) return find_constant(model->formula->shared, key);
    const int index = find_constant(model->formula->per_variant, dot + 1);
    for (int v = 0; index >= 0 && v < model->variants; v++)
        if (strncmp(key, p->prefixes[v].text, dot + 1 - key) == 0)
            return rungs_first_value(model, v) + index;
    return -1;
}

static bool read_mark(parser *p, const char *key, const char *value) {
    const bool is_no = strcmp(value, "no") == 0;
    if (!is_no && strcmp(value, "yes") != 0)
        return refuse(p, "%s is \"%.40s\", but must be yes or no", key, value);
    if (p->section != NULL) p->section->is_dominated = is_no;
    return is_first_time(p, RUNGS_MOST_VALUES, key);
}

static bool read_section_value(parser *p, const char *key, const char *value) {
    if (strcmp(key, "automatic") == 0) return read_mark(p, key, value);
    char *end = NULL;
    const double number = strtod(value, &end);
    if (*end != '\0' || !(number >= RUNGS_LEAST_VALUE && number <= RUNGS_MOST_VALUE))
        return refuse(p, "%.80s is \"%.40s\", but must be a number from %g to %g", key, value,
                      RUNGS_LEAST_VALUE, RUNGS_MOST_VALUE);
    if (p->section == NULL) return true;
    const int index = find_value(p, key);
    if (index < 0)
        return !p->has_our_names ||
               refuse(p, "%s has no constant \"%.80s\"", p->section->model->name, key);
    p->section->values[index] = number;
    return is_first_time(p, index, key);
}

static bool end_header(parser *p) {
    for (int i = 0; p->place == IN_HEADER && i < NAMES; i++)
        if (!p->seen[i])
            return refuse(p, "\"%s = ...\" is missing above this line", header_keys[i]);
    return true;
}

static bool start_section(parser *p, const char *kernel) {
    if (!end_header(p)) return false;
    p->place = IN_SECTION;
    p->section = NULL;
    memset(p->seen, 0, sizeof p->seen);
    for (int i = 0; i < p->tuning->count; i++)
        if (strcmp(p->tuning->sections[i].model->name, kernel) == 0)
            p->section = &p->tuning->sections[i];
    if (p->section == NULL)
        return !p->has_our_names || refuse(p, "no kernel \"%.80s\" has constants", kernel);
    if (p->section->is_measured) return refuse(p, "[%s] is given twice", kernel);
    p->section->is_measured = true;
    for (int v = 0; v < p->section->model->variants; v++)
        p->prefixes[v] = variant_prefix(p->section->model, v);
    return true;
}

/* The line is not empty, and has no comment and no blanks at its ends. */
static bool read_line(parser *p, char *line) {
    if (p->place == AT_START) return read_version(p, line);
    if (p->place == AT_END) return refuse(p, "there is more after the line \"end\"");
    if (strcmp(line, "end") == 0) {
        const bool has_header = end_header(p);
        p->place = AT_END;
        return has_header;
    }
    char *last = line + strlen(line) - 1, *equals = strchr(line, '=');
    if (line[0] == '[' && *last == ']') {
        *last = '\0';
        return start_section(p, trimmed(line + 1));
    }
    if (equals == NULL || equals == line || equals == last)
        return refuse(p, "\"%.80s\" is not NAME = VALUE, [KERNEL] or end", line);
    *equals = '\0';
    return (p->place == IN_HEADER ? read_header_value : read_section_value)(p, trimmed(line),
                                                                            trimmed(equals + 1));
}

static bool read_lines(parser *p, const char *text, const char *end) {
    for (const char *next = text; text < end; text = next) {
        p->error->line++;
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r') stop++;
        next = stop + (stop < end) + (end - stop > 1 && stop[0] == '\r' && stop[1] == '\n');
        if (memchr(text, '\0', stop - text) != NULL)
            return refuse(p, "there is a NUL byte, as in UTF-16, but a tuning file is UTF-8 text");
        const char *comment = memchr(text, '#', stop - text);
        if (comment != NULL) stop = comment;
        while (stop > text && strchr(BLANKS, stop[-1]) != NULL) stop--;
        if (stop - text > MOST_LINE_BYTES)
            return refuse(p, "the line is longer than a tuning file's %d bytes", MOST_LINE_BYTES);
        char line[MOST_LINE_BYTES + 1] = "";
        memcpy(line, text, stop - text);
        if (stop > text && !read_line(p, trimmed(line))) return false;
    }
    p->error->line += p->error->line == 0;
    if (p->place == AT_START) return refuse(p, "the file is empty");
    return p->place == AT_END || refuse(p, "the file is cut short: its last line must be \"end\"");
}

/* For this thread alone. The C locale is built in, so making one needs no memory. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    freelocale(uselocale(before));
}

bool rungs_parse_tuning(const char *text, size_t bytes, rungs_tuning *tuning,
                        rungs_parse_error *error) {
    for (int i = 0; i < tuning->count; i++)
        tuning->sections[i].is_measured = tuning->sections[i].is_dominated = false;
    error->line = 0;
    const bool has_bom = bytes >= strlen(BOM) && memcmp(text, BOM, strlen(BOM)) == 0;
    const locale_t before = enter_c_locale(); /* NOLINT(misc-misplaced-const) */
    const bool is_read =
        read_lines(&(parser){tuning, error}, text + has_bom * strlen(BOM), text + bytes);
    leave_c_locale(before);
    return is_read;
}

static void write_values(FILE *to, const char *prefix, rungs_constants list, const double *values) {
    for (int i = 0; i < list.count; i++)
        fprintf(to, "%s%s = %.5g\n", prefix, list.at[i].name, values[i]);
}

static void write_section(FILE *to, const rungs_section *section) {
    const rungs_model *model = section->model;
    fprintf(to, "\n[%s]\n%s", model->name, section->is_dominated ? "automatic = no\n" : "");
    write_values(to, "", model->formula->shared, section->values);
    for (int v = 0; v < model->variants; v++)
        write_values(to, variant_prefix(model, v).text, model->formula->per_variant,
                     section->values + rungs_first_value(model, v));
}

bool rungs_write_tuning(const rungs_tuning *tuning, FILE *to) {
    const rungs_card *card = &tuning->card;
    const locale_t before = enter_c_locale(); /* NOLINT(misc-misplaced-const) */
    fprintf(to, "%s %d\n# Written by sgemm-bench calibrate, in Rungs %s. See docs/tuning.md.\n",
            FIRST_WORD, VERSION, RUNGS_VERSION);
    fprintf(to, "card = %s\ncode = sm_%d\nsms = %d\nshared_bytes = %d\nnames = %s\n", card->name,
            card->capability, card->multiprocessors, card->shared_bytes,
            hash_of_names(tuning).text);
    for (int i = 0; i < tuning->count; i++)
        if (tuning->sections[i].is_measured) write_section(to, &tuning->sections[i]);
    fputs("\nend\n", to);
    leave_c_locale(before);
    return !ferror(to);
}
