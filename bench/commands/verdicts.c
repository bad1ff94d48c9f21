/* The end of `check FILE...`: how many files got each verdict, and with --out, a row for each. */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "report/check_origin.h"
#include "report/csv.h"
#include "report/output.h"
#include "user/report.h"
#include "user/user_kernels.h"

static void write_other_findings(FILE *out, const test_result *t) {
    char list[MOST_FAULTS * (sizeof(message) + 2)] = "";
    for (int i = 1, length = 0; i < t->fault_count; i++)
        length += snprintf(list + length, sizeof list - length, "%s%s", i > 1 ? "; " : "",
                           t->faults[i].found.finding.text);
    csv_next_text(out, list);
}

static const char *device_of(const user_kernel *k) {
    if (k->tests.passed == 0 && main_finding(k)->flaw <= FLAW_FORBIDDEN) return "";
    return k->lacks_gpu ? "cpu" : "gpu";
}

/* Empty if no file ran on it, so that a check on the CPU never starts CUDA. */
static message name_of_gpu(const options *chosen, const user_kernel *user) {
    bool was_used = false;
    for (int i = 0; i < chosen->user_count && user[i].is_checked; i++)
        was_used |= strcmp(device_of(&user[i]), "gpu") == 0;
    struct cudaDeviceProp properties;
    const bool is_known =
        was_used && cudaGetDeviceProperties(&properties, chosen->device) == cudaSuccess;
    return message_of("%s", is_known ? properties.name : "");
}

/* In the order of csv_verdicts_header. */
static void write_row(FILE *out, const user_kernel *k, const char *gpu_name) {
    const declaration *d = &k->declared;
    const test_result *t = &k->tests;
    csv_text(out, d->source);
    csv_next_text(out, d->defines.text);
    csv_next_text(out, verdict_name(k));
    csv_next_text(out, is_right(t) ? "" : main_finding(k)->finding.text);
    write_other_findings(out, t);
    csv_next_text(out, d->math);
    csv_next_text(out, k->limits.text);
    csv_next_text(out, is_right_within_limits(t) ? limits_text(&t->limits).text : "");
    csv_next_text(out, d->call.text);
    fprintf(out, ",%d,%s", t->passed, device_of(k));
    const char *overflow = k->overflow.finding.text;
    message note = d->note;
    append_text(&note, *overflow ? "; " : "", overflow);
    csv_next_text(out, note.text);
    fprintf(out, ",%s,check", rungs_version());
    csv_next_text(out, strcmp(device_of(k), "gpu") == 0 ? gpu_name : "");
}

static void print_tally(const user_kernel *user, int count) {
    printf("\nOf %d:", count);
    for (int i = 0; i < count; i++) {
        int alike = 0, earlier = 0;
        for (int j = 0; j < count; j++) {
            const bool is_alike = strcmp(verdict_name(&user[i]), verdict_name(&user[j])) == 0;
            alike += is_alike;
            earlier += is_alike && j < i;
        }
        if (earlier == 0) printf("%s %d %s", i > 0 ? "," : "", alike, verdict_name(&user[i]));
    }
    putchar('\n');
}

/* After Ctrl-C, the files that have a verdict still get their rows. */
static bool write_rows(const options *chosen, const user_kernel *user, message *why) {
    output out;
    if (!output_open(&out, chosen->out, "check", why)) return false;
    const message gpu_name = name_of_gpu(chosen, user);
    const message now = utc_now();
    bool is_written = true;
    for (int i = 0; i < chosen->user_count && is_written && user[i].is_checked; i++) {
        write_row(out.pending, &user[i], gpu_name.text);
        csv_check_origin(out.pending, chosen, now.text);
        is_written = output_end_row(&out, OUTCOME_OK, why);
    }
    is_written &= output_close(&out, is_written && !interrupted(), why);
    if (is_written) output_announce(&out);
    return is_written;
}

int command_verdicts(const options *chosen, const user_kernel *user) {
    if (chosen->user_count > 1 && !interrupted()) print_tally(user, chosen->user_count);
    message why;
    if (chosen->out == NULL || write_rows(chosen, user, &why))
        return code_of_check(user, chosen->user_count);
    complain("%s", why.text);
    return EXIT_USAGE;
}
