#include "options/options.h"

#include <inttypes.h>
#include <string.h>

#include "options/flag_values.h"

enum { MAX_PROBLEMS = 20000000 }; /* so that an int counts their rows */

enum {
    SWEEPS = 1 << COMMAND_SWEEP | 1 << COMMAND_ACCURACY,
    INFO = 1 << COMMAND_INFO,
    CHECK = 1 << COMMAND_CHECK,
    ONCE = 1 << COMMAND_ONCE | 1 << COMMAND_HOST_TIME, /* which take the same flags */
    CALIBRATE = 1 << COMMAND_CALIBRATE
};

/* Not getopt_long: it accepts abbreviations, which a flag added later would break. */
typedef struct flag {
    const char *name;
    setter *set;
    int commands;
    enum { TAKES_ONE, TAKES_LIST, TAKES_FILES, TAKES_NOTHING } takes;
} flag;

static const flag flags[] = {
    {"--kernels", set_kernels, SWEEPS | ONCE | CHECK, TAKES_LIST},
    {"--sizes", set_sizes, SWEEPS | ONCE, TAKES_LIST},
    {"--shapes", set_shapes, SWEEPS | ONCE, TAKES_FILES},
    {"--routine", set_routine, SWEEPS | ONCE},
    {"--batch", set_batch, SWEEPS | ONCE, TAKES_LIST},
    {"--incx", set_incx, SWEEPS | ONCE},
    {"--incy", set_incy, SWEEPS | ONCE},
    {"--layout", set_layout, SWEEPS | ONCE},
    {"--transa", set_transa, SWEEPS | ONCE, TAKES_LIST},
    {"--transb", set_transb, SWEEPS | ONCE, TAKES_LIST},
    {"--alpha", set_alpha, SWEEPS | ONCE},
    {"--beta", set_beta, SWEEPS | ONCE},
    {"--epilogue", set_epilogue, SWEEPS | 1 << COMMAND_ONCE, TAKES_LIST},
    {"--input", set_input, SWEEPS | ONCE | CHECK, TAKES_LIST},
    {"--seed", set_seed, SWEEPS | ONCE | CHECK | CALIBRATE},
    {"--pad", set_pad, SWEEPS | ONCE},
    {"--offset", set_offset, SWEEPS | ONCE},
    {"--cache", set_cache, SWEEPS},
    {"--load", set_load, 1 << COMMAND_SWEEP},
    {"--hold-sms", set_hold_sms, 1 << COMMAND_SWEEP},
    {"--device", set_device, SWEEPS | ONCE | CHECK | INFO | CALIBRATE},
    {"--out", set_out, SWEEPS | CALIBRATE},
    {"--dry-run", set_dry_run, SWEEPS | ONCE, TAKES_NOTHING},
    {"--random", set_random, CHECK},
    {"--time-limit", set_time_limit, SWEEPS | CHECK},
    {"--strict", set_strict, SWEEPS | CHECK, TAKES_NOTHING},
    {"--within-limits", set_within_limits, SWEEPS, TAKES_NOTHING},
    {"--seconds", set_seconds, CALIBRATE},
};

static const char *const command_names[] = {"the sweep", "list",      "info",   "check",    "once",
                                            "accuracy",  "calibrate", "counts", "host-time"};

static bool add_user_file(const char *word, options *chosen, message *why) {
    if (chosen->user_count == MAX_USER_FILES)
        return explain(why, "a run takes at most %d files of kernels", MAX_USER_FILES);
    chosen->user_files[chosen->user_count++] = word;
    return true;
}

/* COMMAND_SWEEP, which has no name, if the word is not a command. */
static command command_named(const char *word) {
    for (int c = COMMAND_LIST; c < COUNT_OF(command_names); c++)
        if (strcmp(word, command_names[c]) == 0) return (command)c;
    return COMMAND_SWEEP;
}

static bool is_compiled(const char *word) {
    return ends_with(word, ".so") || ends_with(word, FAILURE_ENDING);
}

static bool is_source(const char *word) {
    return ends_with(word, ".cu") || ends_with(word, ".cuh") || ends_with(word, ".h");
}

/* A flag's list of files ends at another flag, a kernel's file or a command. */
static bool is_further_file(const char *word) {
    return word[0] != '-' && !is_compiled(word) && !is_source(word) &&
           command_named(word) == COMMAND_SWEEP;
}

static bool parse_command(const char *word, options *chosen, message *why) {
    if (is_compiled(word)) return add_user_file(word, chosen, why);
    if (is_source(word))
        return explain(
            why, "%.200s must be compiled first: give it to scripts/run or `rungs bench`", word);
    if (chosen->command == COMMAND_CHECK && strchr(word, '.') != NULL)
        return explain(why, "\"%.60s\" is not a .cu, .cuh or .h file", word);
    if (chosen->command != COMMAND_SWEEP)
        return explain(why, "\"%.60s\" is not a flag, and %s takes nothing else", word,
                       command_names[chosen->command]);
    chosen->command = command_named(word);
    if (chosen->command != COMMAND_SWEEP) return true;
    return explain(
        why,
        "\"%.60s\" is not a command (accuracy, calibrate, list, info, check, counts, "
        "once or host-time) or a .cu, .cuh or .h file. A flag's list takes commas, not spaces",
        word);
}

static int find_flag(const char *word, size_t length) {
    for (int i = 0; i < COUNT_OF(flags); i++)
        if (strlen(flags[i].name) == length && strncmp(word, flags[i].name, length) == 0) return i;
    return -1;
}

/* Reads "--flag value" or "--flag=value", and leaves *at on its last word. */
static bool parse_flag(int argc, const char *const *argv, int *at, bool *given, options *chosen,
                       message *why) {
    const char *word = argv[*at];
    const size_t length = strcspn(word, "=");
    const int found = find_flag(word, length);
    if (strncmp(word, "-D", 2) == 0 || strncmp(word, "-I", 2) == 0 ||
        (length == strlen("--launch") && strncmp(word, "--launch", length) == 0))
        return explain(
            why, "-D, -I and --launch go to scripts/run or `rungs bench`, with a file of your own");
    if (found < 0) return explain(why, "there is no flag \"%.60s\"", word);
    const flag *f = &flags[found];
    if (given[found] && f->takes != TAKES_FILES)
        return explain(why, "%s is given twice%s", f->name,
                       f->takes == TAKES_LIST ? ". A list takes commas" : "");
    given[found] = true;

    const char *value = word[length] == '=' ? word + length + 1 : NULL;
    if (f->takes == TAKES_NOTHING && value != NULL)
        return explain(why, "%s takes no value", f->name);
    if (f->takes != TAKES_NOTHING && value == NULL) {
        if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0)
            return explain(why, "%s needs a value", f->name);
        value = argv[++*at];
    }
    if (!f->set(&(setting){f->name, value, chosen, why})) return false;
    while (f->takes == TAKES_FILES && *at + 1 < argc && is_further_file(argv[*at + 1]))
        if (!f->set(&(setting){f->name, argv[++*at], chosen, why})) return false;
    return true;
}

static bool was_given(const bool *given, const char *name) {
    return given[find_flag(name, strlen(name))];
}

/* Whether the user asked for sgemm. When it is only the default, --batch overrides it. */
static bool asks_for_sgemm(const options *chosen, const bool *given) {
    return was_given(given, "--routine") && chosen->common.routine == ROUTINE_SGEMM;
}

static bool resolve_routine(options *chosen, const bool *given, message *why) {
    if (chosen->common.routine == ROUTINE_SGEMV) {
        if (was_given(given, "--batch")) return explain(why, "--batch does not apply to sgemv");
        if (chosen->transb.count > 1 || chosen->transb.at[0])
            return explain(why, "--transb does not apply to sgemv, whose B is the vector x");
        return true;
    }
    if (was_given(given, "--incx") || was_given(given, "--incy"))
        return explain(why, "--incx and --incy need --routine sgemv");
    if (was_given(given, "--batch") && asks_for_sgemm(chosen, given))
        return explain(why, "--batch does not go with --routine sgemm");
    if (was_given(given, "--batch")) chosen->common.routine = ROUTINE_BATCHED;
    return true;
}

static bool resolve_sizes(options *chosen, message *why) {
    const blas_routine routine = chosen->common.routine;
    const char *text = chosen->sizes_text;
    if (text == NULL && routine == ROUTINE_SGEMV) text = SGEMV_SIZES;
    if (text == NULL && routine == ROUTINE_BATCHED) text = BATCHED_SIZES;
    if (text == NULL && chosen->command == COMMAND_ACCURACY) text = ACCURACY_SIZES;
    if (text == NULL) text = chosen->user_count > 0 ? USER_SIZES : SWEEP_SIZES;
    return parse_sizes(text, routine, &chosen->sizes, why);
}

/* A flag supplies what the shapes do not state. It never overrides them, and is never ignored. */
static bool check_overlap(const options *chosen, const bool *given, message *why) {
    static const struct {
        const char *flag, *what;
        field stated;
    } overlaps[] = {{"--transa", "transa", FIELD_TRANSA},  {"--transb", "transb", FIELD_TRANSB},
                    {"--layout", "layout", FIELD_LAYOUT},  {"--batch", "batch", FIELD_BATCH},
                    {"--batch", "routine", FIELD_ROUTINE}, {"--routine", "routine", FIELD_ROUTINE},
                    {"--incx", "incx", FIELD_INCX},        {"--incy", "incy", FIELD_INCY}};
    for (int i = 0; i < COUNT_OF(overlaps); i++) {
        const char *source = chosen->shapes.stated_by[overlaps[i].stated];
        if (was_given(given, overlaps[i].flag) && source != NULL)
            return explain(why, "%s does not go with %s, which states each shape's %s",
                           overlaps[i].flag, source_name(source).text, overlaps[i].what);
    }
    if (!asks_for_sgemm(chosen, given)) return true;
    for (int i = 0; i < chosen->shapes.count; i++)
        if (chosen->shapes.at[i].batch > 1)
            return explain(why, "--routine sgemm does not go with %s, which has a batch of %d",
                           sources_name(&chosen->sources).text, chosen->shapes.at[i].batch);
    return true;
}

static bool resolve_shapes(options *chosen, const bool *given, message *why) {
    if (chosen->sizes_text != NULL) return explain(why, "give --sizes or --shapes, not both");
    if (chosen->out != NULL && is_among(chosen->out, &chosen->sources))
        return explain(why, "--out would replace a file that --shapes reads");
    problem defaults = chosen->common;
    /* problem_at() applies --transb. Here it is only so that a row of sgemv is refused. */
    defaults.transb = chosen->transb.count > 1 || chosen->transb.at[0];
    const bool loaded = load_shapes(&chosen->sources, &defaults, &chosen->shapes, why);
    return check_overlap(chosen, given, why) && loaded;
}

static int64_t count_problems(const options *chosen) {
    const int64_t sizes = chosen->sources.count > 0 ? chosen->shapes.count : chosen->sizes.count;
    return sizes * chosen->batches.count * chosen->transa.count * chosen->transb.count *
           chosen->epilogues.count * chosen->inputs.count;
}

bool has_epilogue(const options *chosen) {
    return chosen->epilogues.count > 1 || chosen->epilogues.at[0] != EPILOGUE_NONE;
}

static bool check_epilogues(const options *chosen, message *why) {
    if (!has_epilogue(chosen)) return true;
    if (chosen->user_count > 0)
        return explain(why, "--epilogue does not apply to a file of your own");
    bool has_sgemv = chosen->common.routine == ROUTINE_SGEMV;
    for (int i = 0; i < chosen->shapes.count; i++)
        has_sgemv |= chosen->shapes.at[i].routine == ROUTINE_SGEMV;
    return !has_sgemv || explain(why, "--epilogue does not apply to sgemv");
}

static bool resolve_problems(options *chosen, const bool *given, message *why) {
    if (!resolve_routine(chosen, given, why)) return false;
    const bool is_for_ladder = chosen->sources.count == 0 &&
                               chosen->common.routine == ROUTINE_SGEMM && !has_epilogue(chosen);
    if (chosen->kernels == NULL && !is_for_ladder) chosen->kernels = SHAPES_KERNELS;
    if (chosen->sources.count > 0 ? !resolve_shapes(chosen, given, why)
                                  : !resolve_sizes(chosen, why))
        return false;
    if (!check_epilogues(chosen, why)) return false;
    return count_problems(chosen) <= MAX_PROBLEMS ||
           explain(why, "the flags make %" PRId64 " problems, and the limit is %d",
                   count_problems(chosen), MAX_PROBLEMS);
}

bool only_checks_files(const options *chosen) {
    return chosen->command == COMMAND_COUNTS ||
           (chosen->command == COMMAND_CHECK && chosen->user_count > 0);
}

/* `check FILE` and `counts` run the test suite. With --sizes, they take the problem flags of `once`
 * instead. */
static bool applies(const flag *f, const options *chosen) {
    if (!only_checks_files(chosen)) return f->commands & 1 << chosen->command;
    if (f->set == set_out || f->set == set_strict) return true;
    if (chosen->command == COMMAND_COUNTS && (f->set == set_within_limits || f->set == set_device))
        return f->set == set_within_limits;
    if (f->set == set_kernels || f->set == set_shapes || f->set == set_dry_run) return false;
    if (chosen->sizes_text != NULL) return f->commands & ONCE || f->set == set_time_limit;
    return f->commands & CHECK && f->set != set_input;
}

static bool check_flags_apply(const options *chosen, const bool *given, message *why) {
    const char *of_what = "";
    if (only_checks_files(chosen))
        of_what =
            chosen->sizes_text != NULL ? " of a file with --sizes" : " of a file without --sizes";
    for (int i = 0; i < COUNT_OF(flags); i++)
        if (given[i] && !applies(&flags[i], chosen))
            return explain(why, "%s does not apply to %s%s", flags[i].name,
                           command_names[chosen->command], of_what);
    return true;
}

static bool resolve_user_files(options *chosen, const bool *given, message *why) {
    if (chosen->on_cpu && (chosen->command != COMMAND_CHECK || chosen->user_count == 0))
        return explain(why,
                       "--device cpu applies only to check of a .cu file: the CPU gives no times");
    if (chosen->command == COMMAND_COUNTS) chosen->on_cpu = true;
    if (chosen->command == COMMAND_COUNTS && chosen->user_count == 0)
        return explain(why, "counts needs a .cu file, such as kernels/ladder/03_tiled.cu");
    static const char *const for_files[] = {"--time-limit", "--strict", "--within-limits"};
    for (int i = 0; i < COUNT_OF(for_files) && chosen->user_count == 0; i++)
        if (was_given(given, for_files[i]))
            return explain(why, "%s applies only to a .cu file of your own", for_files[i]);
    if (chosen->user_count == 0) return true;
    if (chosen->is_strict && chosen->within_limits)
        return explain(why, "--strict forbids limits, so it does not go with --within-limits");
    if (chosen->command == COMMAND_LIST || chosen->command == COMMAND_INFO ||
        chosen->command == COMMAND_CALIBRATE || chosen->command == COMMAND_HOST_TIME)
        return explain(why, "%s takes no file", command_names[chosen->command]);
    if (chosen->command == COMMAND_ONCE && (chosen->user_count > 1 || chosen->kernels != NULL))
        return explain(why, "once takes one file, or --kernels");
    if (!was_given(given, "--layout") && chosen->sources.count == 0)
        chosen->common.row_major = true;
    if (!was_given(given, "--random")) chosen->random_shapes = 24;
    return true;
}

/* For what depends on the command, or on another flag. */
static bool resolve_defaults(options *chosen, const bool *given, message *why) {
    if (chosen->command == COMMAND_CALIBRATE && chosen->out == NULL)
        return explain(why, "calibrate needs --out, the name of the tuning file to write");
    if (chosen->command == COMMAND_HOST_TIME) {
        if (chosen->inputs.count > 1) return explain(why, "host-time takes one --input");
        if (chosen->kernels == NULL) chosen->kernels = SHAPES_KERNELS;
        if (chosen->sizes_text == NULL && chosen->sources.count == 0 &&
            !set_shapes(&(setting){"--shapes", "random", chosen, why}))
            return false;
    }
    const bool accuracy = chosen->command == COMMAND_ACCURACY;
    if (chosen->inputs.count == 0)
        chosen->inputs = accuracy ? random_distributions() : (distribution_list){{INPUT_SIGNED}, 1};
    if (!chosen->sustained) return true;
    if (chosen->held_sms > 0) return explain(why, "--hold-sms does not go with --load sustained");
    if (was_given(given, "--cache") && !chosen->warm_cache)
        return explain(
            why, "--cache cold does not go with --load sustained, whose calls run back to back");
    chosen->warm_cache = true;
    return true;
}

bool parse_options(int argc, const char *const *argv, options *chosen, message *why) {
    memset(chosen, 0, sizeof *chosen);
    chosen->transa.count = chosen->transb.count = chosen->epilogues.count = 1;
    chosen->common = (problem){.alpha = 1, .seed = 1, .batch = 1, .incx = 1, .incy = 1, .calls = 1};
    chosen->batches = (batch_list){{1}, 1};
    chosen->random_shapes = 100;
    chosen->time_limit = DEFAULT_TIME_LIMIT;

    bool given[COUNT_OF(flags)] = {false};
    for (int at = 1; at < argc; at++) {
        const bool help = strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0;
        if (help || strcmp(argv[at], "--version") == 0) {
            chosen->command = help ? COMMAND_HELP : COMMAND_VERSION;
            chosen->dry_run = false;
            return true;
        }
        const bool understood = argv[at][0] == '-' ? parse_flag(argc, argv, &at, given, chosen, why)
                                                   : parse_command(argv[at], chosen, why);
        if (!understood) return false;
    }
    return check_flags_apply(chosen, given, why) && resolve_user_files(chosen, given, why) &&
           resolve_defaults(chosen, given, why) && resolve_problems(chosen, given, why);
}

void free_options(options *chosen) {
    shape_list_free(&chosen->shapes);
}

int problem_count(const options *chosen) {
    return (int)count_problems(chosen);
}

/* The next digit of an index whose digits have different bases. */
static int take_digit(int *index, int base) {
    const int digit = *index % base;
    *index /= base;
    return digit;
}

problem problem_at(const options *chosen, int index) {
    const input_distribution input = chosen->inputs.at[take_digit(&index, chosen->inputs.count)];
    const epilogue_kind epilogue =
        chosen->epilogues.at[take_digit(&index, chosen->epilogues.count)];
    const bool transb = chosen->transb.at[take_digit(&index, chosen->transb.count)];
    const bool transa = chosen->transa.at[take_digit(&index, chosen->transa.count)];
    const int batch = chosen->batches.at[take_digit(&index, chosen->batches.count)];
    problem p = chosen->common;
    if (chosen->sources.count > 0)
        p = chosen->shapes.at[index];
    else
        p.size = chosen->sizes.at[index];
    const char *const *stated_by = chosen->shapes.stated_by;
    if (stated_by[FIELD_TRANSA] == NULL) p.transa = transa;
    if (stated_by[FIELD_TRANSB] == NULL) p.transb = transb;
    if (stated_by[FIELD_BATCH] == NULL) p.batch = batch;
    p.epilogue = epilogue;
    p.input = input;
    return p;
}
