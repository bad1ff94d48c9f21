#include "report/display.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void show_progress(int index, int count, const char *title, const char *activity) {
    static int logged = -1;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K[%d/%d] %s: %s", index + 1, count, title, activity);
    else if (index != logged)
        fprintf(stderr, "[%d/%d] %s\n", index + 1, count, title);
    logged = index;
}

void show_activity(const char *title, const char *activity) {
    if (isatty(STDERR_FILENO)) fprintf(stderr, "\r\033[K%s: %s", title, activity);
}

void clear_progress(void) {
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

void print_conditions(const run_facts *run, const problem *p) {
    printf("\n%s, cuBLAS %s, %s cache, %s load, alpha %g, beta %g\n", run->label,
           version_text(run->versions.cublas).text, run->warm_cache ? "warm" : "cold",
           run->sustained ? "sustained" : "burst", p->alpha, p->beta);
    if (run->held_sms > 0)
        printf("Another stream holds %d SM%s\n", run->held_sms, plural(run->held_sms));
    if (run->limits[0] != '\0') printf("RUNGS_GPU_LIMITS=%s\n", run->limits);
    if (run->tuning[0] != '\0') printf("RUNGS_TUNING=%s\n", run->tuning);
}

void print_figure_names(void) {
    printf("%12s %8s %9s %7s %9s\n", "time (us)", "TFLOP/s", "speedup", "noise", "error");
}

void print_figures(const row *r, const char *limits) {
    if (r->verdict.outcome != OUTCOME_OK) {
        printf("   %s: %s\n", outcome_name(r->verdict.outcome), r->verdict.detail.text);
        return;
    }
    const timing *t = &r->timing;
    const findings *found = &r->verdict.found;
    printf("%12.1f %8.2f %8.2fx %6.1f%%", t->kernel_us.median,
           tflops(&r->problem, t->kernel_us.median), speedup(t),
           100 * hypot(t->kernel_us.spread, t->baseline_us.spread));
    if (isfinite(found->rms_error)) printf(" %9.1e", found->rms_error);
    if (isfinite(found->recomputed)) printf("  %.3g%% recomputed", 100 * found->recomputed);
    if (limits != NULL && limits[0] != '\0') printf("  (limits: %s)", limits);
    if (!t->blocked) printf("  (launch time included)");
    if (r->verdict.detail.text[0] != '\0') printf("  (%s)", r->verdict.detail.text);
    putchar('\n');
}

void print_legend(void) {
    puts("\nspeedup: cuBLAS's time over the kernel's. noise: the spread of both. error: RMS, "
         "against FP64.");
}

int kernel_width(const row *rows, int count) {
    int width = 18;
    for (const row *r = rows; r < rows + count; r++)
        if ((int)strlen(r->who->name) > width) width = (int)strlen(r->who->name);
    return width;
}

void print_table(const row *rows, int count) {
    const int width = kernel_width(rows, count);
    message heading = {""};
    for (const row *r = rows; r < rows + count; r++) {
        const message title = problem_and_input(&r->problem);
        if (strcmp(title.text, heading.text) != 0) {
            printf("\n%s\n  %-*s %-10s", title.text, width, "kernel", "math");
            print_figure_names();
        }
        heading = title;
        printf("  %-*s %-10s", width, r->who->name, row_math(r));
        print_figures(r, r->who->limits);
    }
    print_legend();
}
