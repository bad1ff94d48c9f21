/* A sweep as a command: its rows go to the CSV as they come, and to a table at the end. */
#include <stdlib.h>

#include "commands/commands.h"
#include "core/append.h"
#include "report/display.h"
#include "report/output.h"
#include "report/standard_streams.h"
#include "sweep/sweep.h"
#include "user/ranking.h"
#include "user/user_kernels.h"

typedef struct sweep_log {
    const options *chosen;
    const user_kernel *user;
    candidate kernels[MAX_USER_FILES + MAX_CANDIDATES]; /* the user kernels first */
    int kernel_count;
    run_facts facts;
    output out;
    row *rows; /* those that the output has taken */
    int row_count;
    message write_error;
    bool any_fault, any_run;
} sweep_log;

static bool is_accuracy(const options *chosen) {
    return chosen->command == COMMAND_ACCURACY;
}

static bool is_workload(const options *chosen) {
    return chosen->sources.count > 0 || chosen->common.routine != ROUTINE_SGEMM ||
           has_epilogue(chosen);
}

/* `accuracy` exists partly to find inputs that cuBLAS gets wrong, so those do not fail the run. */
static bool record(void *context, const row *r) {
    sweep_log *s = context;
    const bool excused =
        is_accuracy(s->chosen) && is_cublas(r->who) && is_wrong_only_on_input(&r->verdict);
    s->any_fault |= is_fault(r->verdict.outcome) && !excused;
    s->any_run |= has_run(r->verdict.outcome);
    if (!output_row(&s->out, &s->facts, r, &s->write_error)) return false;
    APPEND(s->rows, s->row_count, *r);
    return true;
}

static bool record_user_rows(sweep_log *s) {
    for (int i = 0; i < s->chosen->user_count; i++) {
        for (int j = 0; j < s->user[i].row_count; j++) {
            row r = s->user[i].rows[j];
            r.who = &s->kernels[i];
            if (!record(s, &r)) return false;
        }
    }
    return true;
}

static int by_problem_and_kernel(const void *left, const void *right) {
    const row *a = left, *b = right;
    return a->index != b->index ? a->index - b->index : (int)(a->who - b->who);
}

static void print_rows(const sweep_log *s) {
    const int count = s->row_count;
    if (count == 0) return;
    qsort(s->rows, count, sizeof *s->rows, by_problem_and_kernel);
    print_conditions(&s->facts, &s->rows[0].problem);
    if (is_accuracy(s->chosen))
        print_accuracy_table(s->rows, count, s->kernel_count);
    else if (is_workload(s->chosen))
        print_workload(s->chosen, s->kernels, s->kernel_count, s->rows, count);
    else
        print_table(s->rows, count);
    print_rankings(s->user, s->chosen->user_count, &s->facts, s->rows, count);
    if (s->chosen->user_count > 0) putchar('\n');
    if (s->out.rows > 0)
        output_announce(&s->out);
    else if (!s->any_run)
        printf("Left %s as it was\n", s->out.path);
}

static int report(const gpu *g, const sweep_log *s) {
    clear_progress();
    print_rows(s);
    if (s->write_error.text[0] != '\0') {
        complain("%s", s->write_error.text);
        return EXIT_USAGE;
    }
    if (g->lost)
        complain("a kernel faulted, and CUDA cannot go on after that; leave it out with --kernels");
    if (s->any_fault) complain("at least one kernel was wrong or failed, and has no speed figure");
    if (interrupted()) return EXIT_INTERRUPTED;
    if (s->any_fault) return EXIT_WRONG;
    if (s->any_run) return EXIT_OK;
    complain("nothing was timed: every row is unsupported or skipped");
    return EXIT_USAGE;
}

static run_facts facts_of(const gpu *g, const options *chosen) {
    return (run_facts){.gpu_name = g->seen.name,
                       .versions = installed_versions(),
                       .command = is_accuracy(chosen) ? "accuracy" : "sweep",
                       .warm_cache = chosen->warm_cache,
                       .sustained = chosen->sustained,
                       .peak = gpu_peak_rates(g),
                       .gpu_id = g->id,
                       .label = g->name,
                       .code = g->seen.capability,
                       .capability = g->capability,
                       .limits = setting_of("RUNGS_GPU_LIMITS"),
                       .tuning = setting_of("RUNGS_TUNING"),
                       .held_sms = chosen->held_sms,
                       .started = utc_now()};
}

int command_sweep(gpu *g, const options *chosen, const candidate_list *kernels,
                  const user_kernel *user) {
    const int user_count = chosen->user_count,
              sms = gpu_attribute(g, cudaDevAttrMultiProcessorCount);
    if (chosen->held_sms >= sms) {
        complain("--hold-sms is %d, but must be from 0 to %d on this GPU", chosen->held_sms,
                 sms - 1);
        return EXIT_USAGE;
    }
    sweep_log s = {chosen, user, .any_fault = any_is_faulty(user, user_count)};
    for (int i = 0; i < user_count; i++)
        s.kernels[s.kernel_count++] =
            (candidate){user[i].name, "", user[i].declared.math,
                        .defines = user[i].declared.defines.text, .limits = user[i].limits.text};
    for (int i = 0; i < kernels->count; i++) s.kernels[s.kernel_count++] = kernels->at[i];
    s.facts = facts_of(g, chosen);

    if (!output_open(&s.out, chosen->out, s.facts.command, &s.write_error)) return report(g, &s);
    if (record_user_rows(&s) && !sweep_problems(g, chosen, s.kernels + user_count, kernels->count,
                                                0, problem_count(chosen), (row_sink){record, &s}))
        s.any_fault = true;
    const int code = report(g, &s);
    free(s.rows);
    const bool ended_well = code == EXIT_OK && stdout_is_written();
    if (output_close(&s.out, ended_well, &s.write_error)) return code;
    complain("%s", s.write_error.text);
    return EXIT_USAGE;
}
