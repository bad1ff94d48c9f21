/* What a user is told about a kernel of their own. */
#include "user/user_kernels.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report/display.h"

enum { LABEL_WIDTH = 10, INDENT = 2 + LABEL_WIDTH + 1, TEXT_WIDTH = 100 - INDENT };

/* Speeds within this factor of each other count as equal. */
static const double SAME_SPEED = 1.05;

static void print_label(const char *label) {
    printf("  %-*s ", LABEL_WIDTH, label);
}

/* Wrapped between words, and at any newline. Nothing at all for an empty text. */
__attribute__((format(printf, 2, 3))) static void print_item(const char *label, const char *format,
                                                             ...) {
    char whole[2 * sizeof(message)];
    va_list values;
    va_start(values, format);
    vsnprintf(whole, sizeof whole, format, values);
    va_end(values);
    for (const char *text = whole; *text != '\0'; label = "") {
        int length = (int)strcspn(text, "\n");
        if (length > TEXT_WIDTH) {
            int space = TEXT_WIDTH;
            while (space > 0 && text[space] != ' ') space--;
            length = space > 0 ? space : (int)strcspn(text, " \n");
        }
        print_label(label);
        printf("%.*s\n", length, text);
        text += length + (text[length] != '\0');
    }
}

static message dimensions(const unsigned dims[3]) {
    if (dims[2] != 1) return message_of("dim3(%u, %u, %u)", dims[0], dims[1], dims[2]);
    return dims[1] != 1 ? message_of("dim3(%u, %u)", dims[0], dims[1]) : message_of("%u", dims[0]);
}

static void print_launch(const launch_record *r) {
    message shared = {""};
    if (r->dynamic_shared_bytes > 0) explain(&shared, ", %zu", r->dynamic_shared_bytes);
    print_item("launch", "%s<<<%s, %s%s>>>", r->name, dimensions(r->grid).text,
               dimensions(r->block).text, shared.text);
}

static void print_resources(const launch_log *log) {
    for (const launch_record *r = log->at; r < log->at + log->count; r++) {
        print_launch(r);
        if (r->registers == 0) continue;
        print_item("registers", "%d a thread", r->registers);
        print_item("shared", "%zu bytes a block", r->static_shared_bytes + r->dynamic_shared_bytes);
        if (r->local_bytes == 0)
            print_item("spills", "none");
        else
            print_item("spills",
                       "%d bytes of local memory a thread: spilled registers, or an array "
                       "whose index is not a constant",
                       r->local_bytes);
        const unsigned warps = (r->block[0] * r->block[1] * r->block[2] + 31) / 32;
        if (r->resident_blocks > 0 && r->most_resident_threads > 0)
            print_item("occupancy", "up to %.0f%%: %d block%s of %u warp%s on an SM",
                       3200.0 * warps * r->resident_blocks / r->most_resident_threads,
                       r->resident_blocks, plural(r->resident_blocks), warps, plural(warps));
    }
}

static void print_map(const map_of_c *map) {
    if (map->line_count == 0) return;
    for (int i = 0; i < map->line_count; i++) {
        print_label(i == 0 ? "map of C" : "");
        puts(map->lines[i]);
    }
    message scale = {""};
    if (map->block_rows * map->block_cols > 1)
        explain(&scale, "; each is the worst of %d x %d outputs", map->block_rows, map->block_cols);
    print_item("", "(. right, x wrong, N NaN, - never written%s)", scale.text);
}

/* As one word for the shell. */
static void print_quoted(const char *word) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    if (strspn(word, plain) == strlen(word)) {
        fputs(word, stdout);
        return;
    }
    putchar('\'');
    for (; *word != '\0'; word++) printf(*word == '\'' ? "%c\\''" : "%c", *word);
    putchar('\'');
}

/* With the fewest digits that give the same float again. */
static message shortest(float value) {
    message text;
    for (int digits = 6; digits <= 9; digits++) {
        explain(&text, "%.*g", digits, value);
        if (strtof(text.text, NULL) == value) break;
    }
    return text;
}

/* Only those that differ from the defaults. */
static void print_flags(const problem *p) {
    printf(" --sizes %dx%dx%d", p->size.m, p->size.n, p->size.k);
    if (!p->row_major) printf(" --layout col");
    if (p->routine == ROUTINE_BATCHED) printf(" --batch %d", problem_batch(p));
    if (p->routine == ROUTINE_SGEMV)
        printf(" --routine sgemv --incx %d --incy %d", problem_incx(p), problem_incy(p));
    if (p->transa) printf(" --transa T");
    if (p->transb) printf(" --transb T");
    if (p->alpha != 1) printf(" --alpha %s", shortest(p->alpha).text);
    if (p->beta != 0) printf(" --beta %s", shortest(p->beta).text);
    if (p->pad != 0) printf(" --pad %d", p->pad);
    if (p->offset != 0) printf(" --offset %d", p->offset);
    if (p->input != INPUT_SIGNED) printf(" --input %s", input_names[p->input]);
    if (p->seed != 1) printf(" --seed %" PRIu32, p->seed);
}

static void print_repeat(const user_kernel *k, const options *chosen) {
    const char *script = getenv("RUNGS_RUN"); /* how the user called it */
    print_label("repeat");
    print_quoted(script != NULL ? script : "scripts/run");
    fputs(" check ", stdout);
    print_quoted(k->declared.source);
    print_flags(&k->tests.problem);
    if (chosen->device != 0) printf(" --device %d", chosen->device);
    if (chosen->time_limit != DEFAULT_TIME_LIMIT)
        printf(" --time-limit %s", shortest(chosen->time_limit).text);
    putchar('\n');
}

static void print_headline(const user_kernel *k) {
    const diagnosis *d = &k->tests.found;
    printf("\n%s %s: %s\n", k->name, outcome_of(d) == OUTCOME_WRONG ? "is wrong" : "failed",
           d->finding.text);
}

static void print_flaw(const user_kernel *k, const options *chosen) {
    const test_result *t = &k->tests;
    const diagnosis *d = &t->found;
    print_headline(k);
    print_item("problem", "%s, alpha %g, beta %g", problem_title(&t->problem).text,
               t->problem.alpha, t->problem.beta);
    for (int i = 0; i < d->launches.count; i++) print_launch(&d->launches.at[i]);
    print_item("facts", "%s", d->facts.text);
    print_map(&d->map);
    print_item("advice", "%s", d->advice.text);
    print_item(d->advice.text[0] == '\0' ? "advice" : "", "%s", t->elsewhere.text);
    if (t->repeats)
        print_repeat(k, chosen);
    else
        print_item("repeat",
                   "Run the same command again. This problem alone, in a new process, came "
                   "out right: the failure depends on earlier calls, or on chance.");
}

static const char *precision_note(const user_kernel *k) {
    return is_full_precision(k->declared.math) ? "" : ", a lower precision than FP32";
}

void print_test_result(const user_kernel *k, const options *chosen) {
    clear_progress();
    if (is_flawed(&k->tests.found)) {
        print_flaw(k, chosen);
    } else if (k->tests.passed == 0) {
        printf("\n%s was not tried: %s\n", k->name, k->tests.found.finding.text);
    } else {
        printf("\n%s is right on the %d problem%s tried, as %s%s\n", k->name, k->tests.passed,
               plural(k->tests.passed), k->declared.math, precision_note(k));
        if (chosen->command == COMMAND_CHECK) print_resources(&k->tests.found.launches);
    }
}

static message with_speed(const row *r) {
    return message_of("%s (%.3g)", r->who->name, tflops(&r->problem, r->timing.kernel_us.median));
}

static double time_of(const row *r) {
    return r->timing.kernel_us.median;
}

/* On this row's problem: the fastest rung that takes at least so long, or the slowest that is
 * quicker. */
static const row *nearest_rung(const row *mine, const row *rows, int count, double us,
                               bool quicker) {
    const row *nearest = NULL;
    for (const row *r = rows; r < rows + count; r++) {
        if (r->index != mine->index || r->verdict.outcome != OUTCOME_OK || r->who->rung == 0 ||
            (time_of(r) < us) != quicker)
            continue;
        if (nearest == NULL || fabs(time_of(r) - us) < fabs(time_of(nearest) - us)) nearest = r;
    }
    return nearest;
}

static void print_neighbours(const row *mine, const row *rows, int count) {
    const row *below = nearest_rung(mine, rows, count, time_of(mine), false),
              *above = nearest_rung(mine, rows, count, time_of(mine), true),
              *next = nearest_rung(mine, rows, count, time_of(mine) / SAME_SPEED, true);
    if (below != NULL && above != NULL)
        print_item("ladder", "between %s and %s", with_speed(below).text, with_speed(above).text);
    else if (below != NULL)
        print_item("ladder", "above %s, the fastest rung timed", with_speed(below).text);
    else if (above != NULL)
        print_item("ladder", "below %s, the slowest rung timed", with_speed(above).text);
    if (next != NULL)
        print_item("try next", "rung %d, %s: %s (docs/ladder.md)", next->who->rung, next->who->name,
                   next->who->idea);
}

void print_ranking(const user_kernel *k, const run_facts *run, const row *rows, int count) {
    if (is_flawed(&k->tests.found)) {
        print_headline(k);
        puts("  So it has no speed figures. The evidence is above the table.");
        return;
    }
    if (k->largest_timed < 0) {
        if (k->row_count > 0)
            printf("\n%s was timed on none of these problems: %s\n", k->name,
                   k->rows[0].verdict.detail.text);
        return;
    }
    const row *mine = &k->rows[k->largest_timed];
    const double speed = tflops(&mine->problem, time_of(mine));
    printf("\n%s at %s, as %s%s\n", k->name, problem_title(&mine->problem).text, k->declared.math,
           precision_note(k));
    print_resources(&k->launches);
    message share = {""};
    if (run->peak.fp32_tflops > 0)
        explain(&share, ", %.3g%% of the card's FP32 peak of %.1f",
                100 * speed / run->peak.fp32_tflops, run->peak.fp32_tflops);
    print_item("speed", "%.3g TFLOP/s%s", speed, share.text);
    print_neighbours(mine, rows, count);
}
