#include "user/user_kernels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/display.h"
#include "user/serve.h"

typedef struct supervisor {
    worker_args job;
    user_kernel *kernel;
    worker worker;
    test_runner runner;
    double too_many_flops; /* the fewest that ran over the time limit */
} supervisor;

static void send_request(supervisor *s, request asked) {
    if (s->worker.process == 0) worker_start(&s->worker, serve_requests, &s->job);
    worker_send(&s->worker, &asked, sizeof asked); /* if it died, receive_reply() says why */
}

/* If the worker ends instead of replying, the code is EXIT_WRONG, and the diagnosis says why. */
static reply receive_reply(supervisor *s) {
    reply r;
    diagnosis ending;
    if (!worker_await(&s->worker, &r, sizeof r, &ending))
        return (reply){EXIT_WRONG, .found = ending};
    if (r.gpu_is_lost || r.code != EXIT_OK) worker_stop(&s->worker);
    return r;
}

static diagnosis try_probe(void *context, const probe *p) {
    supervisor *s = context;
    show_activity(s->kernel->name, problem_title(&p->problem).text);
    send_request(s, (request){RUN_PROBE, *p});
    return receive_reply(s).found;
}

static void restart_process(void *context) {
    worker_stop(&((supervisor *)context)->worker);
}

static row row_without_figures(const supervisor *s, int index, outcome is, const message *why) {
    row r = {NULL, problem_at(s->job.chosen, index), .baseline_rms_error = NAN, .index = index};
    skip_all(why, 1, &r.verdict);
    const bool is_for_it =
        meets_constraints(&s->kernel->declared.constraints, &r.problem, &r.verdict.detail);
    r.verdict.outcome = is_for_it ? is : OUTCOME_UNSUPPORTED;
    return r;
}

/* A kernel that is wrong on one shape gets no figure on any. */
static void drop_timings(const supervisor *s) {
    user_kernel *k = s->kernel;
    const message why = message_of("at %.60s: %.300s", problem_title(&k->tests.problem).text,
                                   k->tests.found.finding.text);
    k->largest_timed = -1;
    for (k->row_count = 0; k->row_count < problem_count(s->job.chosen); k->row_count++)
        k->rows[k->row_count] =
            row_without_figures(s, k->row_count, outcome_of(&k->tests.found), &why);
}

static void diagnose_sweep_failure(supervisor *s, int index, const diagnosis *found) {
    user_kernel *k = s->kernel;
    const problem p = problem_at(s->job.chosen, index);
    restart_process(s);
    test_one_problem(&s->runner, &p, &k->tests);
    if (!is_flawed(&k->tests.found)) k->tests = (test_result){.found = *found, .problem = p};
    print_test_result(k, s->job.chosen);
}

static void keep_row(user_kernel *k, const reply *r) {
    row *kept = &k->rows[k->row_count++];
    *kept = r->row;
    kept->who = NULL;
    if (kept->verdict.found.math != NULL) kept->verdict.found.math = k->declared.math;
    if (kept->verdict.outcome != OUTCOME_OK ||
        (k->largest_timed >= 0 &&
         problem_flops(&kept->problem) <= problem_flops(&k->rows[k->largest_timed].problem)))
        return;
    k->largest_timed = kept->index;
    k->launches = r->found.launches;
}

/* Slowness is no flaw here: smaller problems keep their figures, and larger ones are not tried. */
static void time_shape(supervisor *s, int first) {
    user_kernel *k = s->kernel;
    const problem p = problem_at(s->job.chosen, first);
    const int end = first + s->job.chosen->inputs.count;
    outcome rest = OUTCOME_SKIPPED;
    message why = {"a problem no larger ran over the time limit"};
    if (problem_flops(&p) < s->too_many_flops)
        send_request(s, (request){TIME_SHAPE, .first_problem = first});
    while (k->row_count < end && problem_flops(&p) < s->too_many_flops) {
        const reply r = receive_reply(s);
        if (interrupted()) return;
        if (r.found.flaw == FLAW_TOO_SLOW) {
            s->too_many_flops = problem_flops(&p);
            rest = OUTCOME_FAILED;
            explain(&why, "%.200s (see --time-limit)", r.found.finding.text);
        } else if (is_flawed(&r.found) && !is_wrong_only_on_input(&r.row.verdict)) {
            diagnose_sweep_failure(s, k->row_count, &r.found);
            return;
        } else {
            keep_row(k, &r);
        }
    }
    for (; k->row_count < end; k->row_count++)
        k->rows[k->row_count] = row_without_figures(s, k->row_count, rest, &why);
}

static void time_kernel(supervisor *s) {
    user_kernel *k = s->kernel;
    const int count = problem_count(s->job.chosen);
    k->rows = allocate_array(count, sizeof *k->rows);
    while (k->row_count < count && !is_flawed(&k->tests.found) && !interrupted())
        time_shape(s, k->row_count);
    if (is_flawed(&k->tests.found)) drop_timings(s);
}

static void run_tests(supervisor *s, int sm_count) {
    const options *chosen = s->job.chosen;
    user_kernel *k = s->kernel;
    const int round_dim = sm_count >= 8 ? 256 : 32; /* a tiny GPU needs less */
    s->runner = (test_runner){try_probe, restart_process, s, k->declared.constraints, round_dim};
    if (chosen->command != COMMAND_CHECK || chosen->sizes_text == NULL) {
        k->tests = run_test_suite(&s->runner, chosen->common.seed, chosen->random_shapes);
        return;
    }
    for (int i = 0; i < problem_count(chosen) && !is_flawed(&k->tests.found); i++) {
        const problem p = problem_at(chosen, i);
        test_one_problem(&s->runner, &p, &k->tests);
    }
}

static int try_kernel(supervisor *s) {
    const options *chosen = s->job.chosen;
    user_kernel *k = s->kernel;
    send_request(s, (request){OPEN_GPU});
    const reply opened = receive_reply(s);
    if (opened.code == EXIT_OK) {
        run_tests(s, opened.sm_count);
    } else if (opened.code == EXIT_WRONG) {
        k->tests = (test_result){0, opened.found, problem_at(chosen, 0), .repeats = true};
        explain(&k->tests.found.facts, "that was as the file was loaded, before any call");
    } else {
        return opened.code;
    }
    if (interrupted()) return EXIT_INTERRUPTED;
    print_test_result(k, chosen);
    if (chosen->command != COMMAND_CHECK) time_kernel(s);
    return EXIT_OK;
}

/* A file that dies as it is loaded declares nothing. try_kernel reports it. */
static int read_declaration(supervisor *s) {
    declaration *d = &s->kernel->declared;
    send_request(s, (request){GET_DECLARATION});
    const reply r = receive_reply(s);
    *d = r.declared;
    if (r.code != EXIT_WRONG) return r.code;
    *d = (declaration){.math = "fp32", {{1, 1, 1, INT_MAX}, true}};
    snprintf(d->source, sizeof d->source, "%s", s->job.library);
    return EXIT_OK;
}

static int for_each_file(const options *chosen, user_kernel *user, int (*step)(supervisor *)) {
    int code = EXIT_OK;
    for (int i = 0; i < chosen->user_count && code == EXIT_OK && !interrupted(); i++) {
        supervisor s = {{chosen->user_files[i], chosen},
                        &user[i],
                        {.time_limit = chosen->time_limit},
                        .too_many_flops = INFINITY};
        code = step(&s);
        worker_stop(&s.worker);
    }
    clear_progress();
    return code;
}

/* By its file's name, or its whole path if another has that name too. */
static bool give_names(user_kernel *user, int count) {
    for (user_kernel *k = user; k < user + count; k++) {
        k->name = file_name(&k->declared);
        for (const user_kernel *other = user; other < user + count; other++) {
            if (other == k || strcmp(file_name(&other->declared), file_name(&k->declared)) != 0)
                continue;
            k->name = k->declared.source;
            if (strcmp(other->declared.source, k->name) != 0) continue;
            complain("%s is given twice", k->name);
            return false;
        }
    }
    return true;
}

int try_user_kernels(const options *chosen, user_kernel *user) {
    const int count = chosen->user_count;
    for (int i = 0; i < count; i++) user[i] = (user_kernel){.largest_timed = -1};
    const int code = for_each_file(chosen, user, read_declaration);
    if (code != EXIT_OK || interrupted()) return code;
    return give_names(user, count) ? for_each_file(chosen, user, try_kernel) : EXIT_USAGE;
}

bool any_is_flawed(const user_kernel *user, int count) {
    for (int i = 0; i < count; i++)
        if (is_flawed(&user[i].tests.found)) return true;
    return false;
}

int code_of_check(const user_kernel *user, int count) {
    if (any_is_flawed(user, count)) return EXIT_WRONG;
    for (int i = 0; i < count; i++)
        if (user[i].tests.passed == 0) return EXIT_USAGE;
    return EXIT_OK;
}
