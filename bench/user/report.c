/* What a user is told about a kernel of their own. */
#include "user/user_kernels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report/display.h"
#include "user/advice.h"
#include "user/items.h"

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

/* With no GPU, they are what ptxas gives an A100. */
static void print_resources(const launch_log *log, bool on_cpu) {
    for (const launch_record *r = log->at; r < log->at + log->count; r++) {
        print_launch(r);
        if (r->registers == 0) continue;
        print_item("registers", "%d a thread%s", r->registers,
                   on_cpu ? ", compiled for an A100" : "");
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
    if (k->is_from_cpu)
        printf(" --device cpu");
    else if (chosen->device != 0)
        printf(" --device %d", chosen->device);
    if (chosen->time_limit != DEFAULT_TIME_LIMIT)
        printf(" --time-limit %s", shortest(chosen->time_limit).text);
    putchar('\n');
}

static void print_headline(const user_kernel *k) {
    const diagnosis *d = &k->tests.found;
    printf("\n%s %s: %s\n", k->name, outcome_of(d) == OUTCOME_WRONG ? "is wrong" : "failed",
           d->finding.text);
}

static void print_sites(const diagnosis *d) {
    for (const site *s = d->sites; s < d->sites + d->site_count; s++) {
        print_source(&s->at, &s->caller);
        print_item("", "%s", s->what.text);
    }
}

static void print_flaw(const user_kernel *k, const options *chosen) {
    const test_result *t = &k->tests;
    const diagnosis *d = &t->found;
    print_headline(k);
    print_item("problem", "%s, alpha %g, beta %g", problem_title(&t->problem).text,
               t->problem.alpha, t->problem.beta);
    if (k->is_from_cpu)
        print_item("run on", "the CPU, by interpreting its PTX as an Ampere would (sm_80)");
    for (int i = 0; i < d->launches.count; i++) print_launch(&d->launches.at[i]);
    print_sites(d);
    print_item("facts", "%s", d->facts.text);
    print_item("products", "%s", d->products.text);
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

/* Beside the GPU's verdict that it is right. */
static void print_second_pass(const test_result *on_cpu) {
    const diagnosis *d = &on_cpu->found;
    if (is_right(on_cpu)) {
        print_item("on the CPU", "no race and no stray access, on %d problem%s", on_cpu->passed,
                   plural(on_cpu->passed));
        return;
    }
    print_item("on the CPU", "it has no verdict, so a race may have been missed: %s",
               d->finding.text);
    print_sites(d);
}

static void print_right(const user_kernel *k, const options *chosen) {
    printf("\n%s is right on the %d problem%s tried%s, as %s%s\n", k->name, k->tests.passed,
           plural(k->tests.passed), k->is_from_cpu ? " on the CPU" : "", k->declared.math,
           precision_note(k));
    if (!k->is_from_cpu) print_second_pass(&k->on_cpu);
    if (is_right(&k->on_cpu)) print_item("left out", "%s", k->on_cpu.left_out.text);
    /* A sweep has these after its table. */
    if (chosen->command == COMMAND_COUNTS || (chosen->command != COMMAND_CHECK && !k->is_from_cpu))
        return;
    print_resources(&k->tests.found.launches, k->is_from_cpu);
    if (k->has_profile) print_advice(&k->profile, &k->profiled);
}

void print_test_result(const user_kernel *k, const options *chosen) {
    const diagnosis *d = &k->tests.found;
    clear_progress();
    if (is_flawed(d)) {
        print_flaw(k, chosen);
    } else if (d->flaw == FLAW_UNSUPPORTED) {
        printf("\n%s has no verdict: %s\n", k->name, d->finding.text);
        print_sites(d);
        print_item("advice", "%s",
                   d->advice.text[0] != '\0' ? d->advice.text : "Check it on a GPU.");
    } else if (k->tests.passed == 0) {
        printf("\n%s was not tried: %s\n", k->name, d->finding.text);
    } else {
        print_right(k, chosen);
    }
}

static message with_speed(const row *r) {
    return message_of("%s (%.3g)", r->who->name, tflops(&r->problem, r->timing.kernel_us.median));
}

static double time_of(const row *r) {
    return r->timing.kernel_us.median;
}

/* On this row's problem: the fastest rung that takes at least as long, or the slowest that is
 * quicker. */
static const row *nearest_rung(const row *mine, const row *rows, int count, bool quicker) {
    const double us = time_of(mine);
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
    const row *below = nearest_rung(mine, rows, count, false),
              *above = nearest_rung(mine, rows, count, true);
    if (below != NULL && above != NULL)
        print_item("ladder", "between %s and %s", with_speed(below).text, with_speed(above).text);
    else if (below != NULL)
        print_item("ladder", "above %s, the fastest rung timed", with_speed(below).text);
    else if (above != NULL)
        print_item("ladder", "below %s, the slowest rung timed", with_speed(above).text);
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
    print_resources(&k->launches, false);
    message share = {""};
    if (run->peak.fp32_tflops > 0)
        explain(&share, ", %.3g%% of the card's FP32 peak of %.1f",
                100 * speed / run->peak.fp32_tflops, run->peak.fp32_tflops);
    print_item("speed", "%.3g TFLOP/s%s", speed, share.text);
    print_neighbours(mine, rows, count);
    if (k->has_profile) print_advice(&k->profile, &k->profiled);
}
