/* A sweep as a command: its rows go to the CSV as they come, and to a table at the end. */
#include <stdlib.h>
#include <time.h>

#include "commands/commands.h"
#include "report/accuracy_table.h"
#include "report/display.h"
#include "report/output.h"
#include "report/standard_streams.h"
#include "report/workload_table.h"
#include "sweep/sweep.h"
#include "user/report.h"

typedef struct ledger {
    const options *chosen;
    const own_kernel *own;
    int own_count;
    contender kernels[MAX_OWN_FILES + MAX_CONTENDERS]; /* the user's own first */
    int kernel_count;
    run_facts facts;
    output out;
    row *rows; /* those that the output has taken */
    int row_count, row_capacity;
    message write_error;
    bool any_fault, any_run;
} ledger;

static bool is_accuracy(const options *chosen) {
    return chosen->command == COMMAND_ACCURACY;
}

static bool is_workload(const options *chosen) {
    return chosen->sources.count > 0 || chosen->common.routine != ROUTINE_SGEMM;
}

/* Where cuBLAS gives way on a hard input is one of the things that `accuracy` is there to find. */
static bool record(void *context, const row *r) {
    ledger *l = context;
    const bool excused =
        is_accuracy(l->chosen) && is_cublas(r->who) && is_wrong_only_on_input(&r->verdict);
    l->any_fault |= is_fault(r->verdict.outcome) && !excused;
    l->any_run |= has_run(r->verdict.outcome);
    if (!output_row(&l->out, &l->facts, r, &l->write_error)) return false;
    if (l->row_count == l->row_capacity) {
        l->row_capacity += l->row_capacity / 2 + 64;
        l->rows = resize_array(l->rows, l->row_capacity, sizeof *l->rows);
    }
    l->rows[l->row_count++] = *r;
    return true;
}

static bool record_own_rows(ledger *l) {
    for (int i = 0; i < l->own_count; i++) {
        for (int j = 0; j < l->own[i].row_count; j++) {
            row r = l->own[i].rows[j];
            r.who = &l->kernels[i];
            if (!record(l, &r)) return false;
        }
    }
    return true;
}

static int by_problem_and_kernel(const void *left, const void *right) {
    const row *a = left, *b = right;
    return a->index != b->index ? a->index - b->index : (int)(a->who - b->who);
}

static void print_rows(const ledger *l) {
    const int count = l->row_count;
    if (count == 0) return;
    qsort(l->rows, count, sizeof *l->rows, by_problem_and_kernel);
    if (is_accuracy(l->chosen))
        print_accuracy_table(&l->facts, l->rows, count, l->kernel_count);
    else if (is_workload(l->chosen))
        print_workload(&l->facts, l->chosen, l->kernels, l->kernel_count, l->rows, count);
    else
        print_table(&l->facts, l->rows, count);
    for (int i = 0; i < l->own_count; i++) print_standing(&l->own[i], &l->facts, l->rows, count);
    if (l->own_count > 0) putchar('\n');
    if (l->out.rows > 0)
        printf("Wrote %d row%s to %s\n", l->out.rows, plural(l->out.rows), l->out.path);
    else if (!l->any_run)
        printf("Left %s as it was\n", l->out.path);
}

static int report(const gpu *g, const ledger *l) {
    clear_progress();
    print_rows(l);
    if (l->write_error.text[0] != '\0') {
        complain("%s", l->write_error.text);
        return EXIT_USAGE;
    }
    if (g->lost)
        complain("a kernel faulted, and CUDA cannot go on after that; leave it out with --kernels");
    if (l->any_fault) complain("at least one kernel was wrong or failed, and has no speed figure");
    if (interrupted()) return EXIT_INTERRUPTED;
    if (l->any_fault) return EXIT_WRONG;
    if (l->any_run) return EXIT_OK;
    complain("nothing was timed: every row is unsupported or skipped");
    return EXIT_USAGE;
}

int command_sweep(gpu *g, const options *chosen, const contender_list *kernels,
                  const own_kernel *own, int own_count) {
    ledger l = {chosen, own, own_count, .any_fault = any_is_flawed(own, own_count)};
    for (int i = 0; i < own_count; i++)
        l.kernels[l.kernel_count++] = (contender){own[i].name, "", own[i].declared.math};
    for (int i = 0; i < kernels->count; i++) l.kernels[l.kernel_count++] = kernels->at[i];
    l.facts = (run_facts){g->name, installed_versions(), is_accuracy(chosen) ? "accuracy" : "sweep",
                          chosen->warm_cache, chosen->sustained};
    l.facts.gpu_id = g->id;
    l.facts.peak = gpu_peak_rates(g);
    const time_t now = time(NULL);
    strftime(l.facts.started, sizeof l.facts.started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));

    if (!output_open(&l.out, chosen->out, l.facts.command, &l.write_error)) return report(g, &l);
    if (record_own_rows(&l) && !sweep_problems(g, chosen, l.kernels + own_count, kernels->count, 0,
                                               problem_count(chosen), (row_taker){record, &l}))
        l.any_fault = true;
    const int code = report(g, &l);
    free(l.rows);
    const bool ended_well = code == EXIT_OK && stdout_is_written();
    if (output_close(&l.out, ended_well, &l.write_error)) return code;
    complain("%s", l.write_error.text);
    return EXIT_USAGE;
}
