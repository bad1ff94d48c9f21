#include "options/flag_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool refuse(const setting *s, const char *allowed) {
    return explain(s->why, "%s is \"%.60s\", but must be %s", s->flag, s->value, allowed);
}

static bool read_whole(const setting *s, int64_t most, int64_t *number) {
    char *end = NULL;
    *number = strtoll(s->value, &end, 10);
    if (isdigit((unsigned char)s->value[0]) && *end == '\0' && *number <= most) return true;
    return refuse(s, message_of("a whole number from 0 to %" PRId64, most).text);
}

static bool read_int(const setting *s, int most, int *number) {
    int64_t wide = 0;
    if (!read_whole(s, most, &wide)) return false;
    *number = (int)wide;
    return true;
}

static bool read_increment(const setting *s, int *increment) {
    char *end = NULL;
    const long long value = strtoll(s->value, &end, 10);
    *increment = (int)value;
    if (*end == '\0' && value != 0 && value >= -MAX_INCREMENT && value <= MAX_INCREMENT)
        return true;
    return refuse(s, "a whole number from -1000000 to 1000000, other than 0");
}

static bool read_float(const setting *s, float *number) {
    char *end = NULL;
    errno = 0;
    *number = strtof(s->value, &end);
    const bool vanished = errno == ERANGE && *number == 0;
    if (end != s->value && *end == '\0' && isfinite(*number) && !vanished) return true;
    return refuse(s, "a number that a float can hold, such as 0.5 or -2e3");
}

/* The value's index among the words, in any letter case; -1 if it is none of them. */
static int find_word(const setting *s, const char *const *words, int count) {
    for (int i = 0; i < count; i++)
        if (strcasecmp(s->value, words[i]) == 0) return i;
    return -1;
}

static bool read_transposes(const setting *s, transposes *ops) {
    static const char *const words[] = {"N", "T", "N,T", "T,N"};
    const int found = find_word(s, words, COUNT_OF(words));
    *ops = (transposes){{found % 2 == 1, found % 2 == 0}, found < 2 ? 1 : 2};
    return found >= 0 || refuse(s, "N, T or N,T");
}

static bool read_either(const setting *s, const char *off, const char *on, bool *is_on) {
    *is_on = strcasecmp(s->value, on) == 0;
    return *is_on || strcasecmp(s->value, off) == 0 ||
           refuse(s, message_of("%s or %s", off, on).text);
}

bool set_kernels(const setting *s) {
    s->chosen->kernels = s->value;
    return true;
}
bool set_sizes(const setting *s) {
    s->chosen->sizes_text = s->value;
    return true;
}
bool set_incx(const setting *s) {
    return read_increment(s, &s->chosen->common.incx);
}
bool set_incy(const setting *s) {
    return read_increment(s, &s->chosen->common.incy);
}
bool set_transa(const setting *s) {
    return read_transposes(s, &s->chosen->transa);
}
bool set_transb(const setting *s) {
    return read_transposes(s, &s->chosen->transb);
}
bool set_beta(const setting *s) {
    return read_float(s, &s->chosen->common.beta);
}
bool set_pad(const setting *s) {
    return read_int(s, 1024, &s->chosen->common.pad);
}
bool set_offset(const setting *s) {
    return read_int(s, 1024, &s->chosen->common.offset);
}
bool set_device(const setting *s) {
    s->chosen->on_cpu = strcasecmp(s->value, "cpu") == 0;
    return s->chosen->on_cpu || read_int(s, 1023, &s->chosen->device) ||
           refuse(s, "cpu, or a whole number from 0 to 1023");
}
bool set_random(const setting *s) {
    return read_int(s, 100000, &s->chosen->random_shapes);
}
bool set_cache(const setting *s) {
    return read_either(s, "cold", "warm", &s->chosen->warm_cache);
}
bool set_load(const setting *s) {
    return read_either(s, "burst", "sustained", &s->chosen->sustained);
}
bool set_hold_sms(const setting *s) {
    return read_int(s, 1000, &s->chosen->held_sms);
}
bool set_strict(const setting *s) {
    s->chosen->is_strict = true;
    return true;
}

bool set_within_limits(const setting *s) {
    s->chosen->within_limits = true;
    return true;
}

bool set_dry_run(const setting *s) {
    s->chosen->dry_run = true;
    return true;
}

bool set_alpha(const setting *s) {
    if (!read_float(s, &s->chosen->common.alpha)) return false;
    return s->chosen->common.alpha != 0 ||
           refuse(s, "other than 0, which leaves no product to time");
}

bool set_time_limit(const setting *s) {
    float *limit = &s->chosen->time_limit;
    return (read_float(s, limit) && *limit > 0) || refuse(s, "a number of seconds, such as 2.5");
}

bool set_seconds(const setting *s) {
    float *seconds = &s->chosen->seconds;
    return (read_float(s, seconds) && *seconds > 0 && *seconds <= 600) ||
           refuse(s, "a number of seconds, over 0 and up to 600");
}

bool set_layout(const setting *s) {
    static const char *const words[] = {"row",       "row-major", "col",
                                        "col-major", "column",    "column-major"};
    const int found = find_word(s, words, COUNT_OF(words));
    s->chosen->common.row_major = found < 2;
    return found >= 0 || refuse(s, "row or col");
}

bool set_routine(const setting *s) {
    const int found = find_word(s, routine_names, COUNT_OF(routine_names));
    if (found < 0) return refuse(s, "sgemm, batched or sgemv");
    s->chosen->common.routine = (blas_routine)found;
    return true;
}

bool set_batch(const setting *s) {
    batch_list *batches = &s->chosen->batches;
    batches->count = 0;
    for (const char *at = s->value; batches->count < COUNT_OF(batches->at); at++) {
        at += strspn(at, " ");
        char *end = NULL;
        const long long batch = strtoll(at, &end, 10);
        /* No leading zero, or 1,024 would quietly be the two batches 1 and 24. */
        if (*at < '1' || *at > '9' || batch > MAX_BATCH) break;
        batches->at[batches->count++] = (int)batch;
        at = end + strspn(end, " ");
        if (*at == '\0') return true;
        if (*at != ',') break;
    }
    return refuse(s, "up to 64 numbers from 1 to 100000000, between commas, such as 8,1024");
}

bool set_epilogue(const setting *s) {
    epilogue_list *list = &s->chosen->epilogues;
    int picked[EPILOGUES];
    list->count = pick_names(s->flag, s->value, epilogue_names, EPILOGUES, picked, s->why);
    for (int i = 0; i < list->count; i++) list->at[i] = (epilogue_kind)picked[i];
    return list->count > 0;
}

bool set_input(const setting *s) {
    return parse_distributions(s->value, &s->chosen->inputs, s->why);
}

bool set_seed(const setting *s) {
    int64_t seed = 0;
    if (!read_whole(s, UINT32_MAX, &seed)) return false;
    s->chosen->common.seed = (uint32_t)seed;
    return true;
}

bool set_shapes(const setting *s) {
    source_list *sources = &s->chosen->sources;
    if (sources->count == MAX_SOURCES)
        return explain(s->why, "--shapes takes at most %d files", MAX_SOURCES);
    sources->at[sources->count++] = s->value;
    return s->value[0] != '\0' || refuse(s, "deepbench, random or the name of a file");
}

bool set_out(const setting *s) {
    s->chosen->out = s->value;
    return s->value[0] != '\0' || refuse(s, "the name of a file");
}
