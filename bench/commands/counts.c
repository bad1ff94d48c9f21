/* `counts`: what the interpreter counted of each file, as a table and a CSV. */
#include <inttypes.h>
#include <string.h>

#include "commands/commands.h"
#include "report/check_origin.h"
#include "report/csv.h"
#include "report/output.h"
#include "user/report.h"
#include "user/user_kernels.h"

enum { FMAS = 1024, COUNT_COLUMNS = 15 };

static outcome outcome_of_kernel(const user_kernel *k) {
    if (is_faulty(k)) return outcome_of(main_finding(k));
    if (k->tests.found.flaw == FLAW_UNSUPPORTED) return OUTCOME_UNSUPPORTED;
    return k->has_profile ? OUTCOME_OK : OUTCOME_SKIPPED;
}

static int most_registers(const launch_log *log) {
    int most = 0;
    for (int i = 0; i < log->count; i++)
        if (log->at[i].registers > most) most = log->at[i].registers;
    return most;
}

/* In the order of csv_counts_header. */
static void write_row(FILE *out, const user_kernel *k) {
    const traffic *global = k->profile.total.global, *shared = k->profile.total.shared;
    const int64_t cells[COUNT_COLUMNS] = {global[LOADS].requests,
                                          global[LOADS].transactions,
                                          global[STORES].requests,
                                          global[STORES].transactions,
                                          both_ways(global).ideal_transactions,
                                          shared[LOADS].requests,
                                          shared[LOADS].transactions,
                                          shared[STORES].requests,
                                          shared[STORES].transactions,
                                          both_ways(shared).ideal_transactions,
                                          both_ways(global).bytes,
                                          both_ways(shared).bytes,
                                          k->profile.instructions,
                                          most_registers(&k->tests.found.launches),
                                          k->profile.spill_bytes};
    const outcome is = outcome_of_kernel(k);
    csv_text(out, k->name);
    fprintf(out, ",%s,%d,%d,%d,%s", k->declared.math, k->profiled.size.m, k->profiled.size.n,
            k->profiled.size.k, outcome_name(is));
    for (int i = 0; i < COUNT_COLUMNS; i++) {
        fputc(',', out);
        if (is == OUTCOME_OK) fprintf(out, "%" PRId64, cells[i]);
    }
    fprintf(out, ",%s,counts,", rungs_version());
    const bool has_passed = !is_faulty(k) && has_verdict(&k->tests);
    const message *cause = has_passed ? &k->on_cpu.left_out : &main_finding(k)->finding;
    csv_text(out, is == OUTCOME_OK ? "" : cause->text);
    csv_next_text(out, k->declared.defines.text);
    csv_next_text(out, k->limits.text);
}

static void print_row(const user_kernel *k, int width) {
    printf("  %-*s", width, k->name);
    if (outcome_of_kernel(k) != OUTCOME_OK) {
        printf(" %s\n", is_faulty(k) ? verdict_name(k) : outcome_name(outcome_of_kernel(k)));
        return;
    }
    const counts *c = &k->profile.total;
    const double scale = FMAS / (problem_flops(&k->profiled) / 2);
    const int64_t figures[] = {both_ways(c->global).transactions, both_ways(c->shared).transactions,
                               c->global[LOADS].requests + c->shared[LOADS].requests,
                               k->profile.instructions};
    for (int i = 0; i < COUNT_OF(figures); i++) printf(" %12.1f", scale * (double)figures[i]);
    printf(" %12d", most_registers(&k->on_cpu.found.launches));
    if (k->limits.text[0] != '\0') printf("  (limits: %s)", k->limits.text);
    putchar('\n');
}

void print_table_of_counts(const user_kernel *user, int count) {
    int width = (int)strlen("kernel");
    for (int i = 0; i < count; i++)
        if ((int)strlen(user[i].name) > width) width = (int)strlen(user[i].name);
    printf(
        "\nCounts from the CPU interpreter, for each %d FMAs of the product. They are not times.\n",
        FMAS);
    printf("  %-*s %12s %12s %12s %12s %12s\n", width, "kernel", "sectors", "wavefronts", "loads",
           "instructions", "registers");
    for (int i = 0; i < count; i++) print_row(&user[i], width);
}

int command_counts(const options *chosen, const user_kernel *user) {
    const int code = code_of_check(user, chosen->user_count);
    print_table_of_counts(user, chosen->user_count);
    output out;
    message why;
    const message now = utc_now();
    bool is_written = output_open(&out, chosen->out, "counts", &why);
    if (is_written) {
        for (int i = 0; i < chosen->user_count && is_written; i++) {
            write_row(out.pending, &user[i]);
            csv_check_origin(out.pending, chosen, now.text);
            is_written = output_end_row(&out, outcome_of_kernel(&user[i]), &why);
        }
        is_written &= output_close(&out, is_written && code == EXIT_OK, &why);
    }
    if (!is_written) complain("%s", why.text);
    if (is_written && out.rows > 0) {
        putchar('\n');
        output_announce(&out);
    }
    return is_written ? code : EXIT_USAGE;
}
