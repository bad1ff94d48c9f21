#include "user/user_kernels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "report/display.h"
#include "user/supervisor.h"

/* The first is the least that is still a multiple of any likely tile. */
enum { ROUND_DIM_ON_CPU = 128, SMALL_ROUND_DIM = 32, GRACE_SECONDS = 2 };

/* In instructions of a warp for each FMA. One output for each thread takes about 0.2. */
static const double HEAVY_KERNEL = 1.5;

static bool checks_given_sizes(const options *chosen) {
    return only_checks_files(chosen) && chosen->sizes_text != NULL;
}

static test_result run_tests(supervisor *s, int round_dim, bool on_cpu) {
    const options *chosen = s->job.chosen;
    s->runner = (test_runner){try_probe, restart_process, s, s->kernel->declared.constraints,
                              round_dim, on_cpu};
    if (!checks_given_sizes(chosen))
        return run_test_suite(&s->runner, chosen->common.seed, chosen->random_shapes);
    test_result tests = {0};
    for (int i = 0; i < problem_count(chosen) && !has_ended(&tests); i++) {
        const problem p = problem_at(chosen, i);
        test_one_problem(&s->runner, &p, &tests);
    }
    return tests;
}

static problem cube_for(const user_kernel *k, int dim) {
    return fit_to_constraints(&k->declared.constraints,
                              (problem){{dim, dim, dim}, true, .alpha = 1});
}

/* A kernel with a warp or a block for each output would take many minutes on the usual problems. */
static int round_dim_on_cpu(supervisor *s) {
    if (checks_given_sizes(s->job.chosen)) return ROUND_DIM_ON_CPU;
    const problem p = cube_for(s->kernel, 2 * SMALL_ROUND_DIM);
    send_request(s, (request){GET_PROFILE, {p}, .time_limit = fminf(s->job.chosen->time_limit, 2)});
    const reply r = receive_reply(s);
    restart_process(s); /* the tests start with a file's first call */
    const bool is_heavy = (double)r.profile.instructions > HEAVY_KERNEL * problem_flops(&p) / 2;
    return is_heavy ? SMALL_ROUND_DIM : ROUND_DIM_ON_CPU;
}

/* Returns an exit code. With no GPU, nothing is tested. */
static int test_on(supervisor *s, bool on_cpu, test_result *tests) {
    send_request(s, (request){OPEN_DEVICE});
    const reply opened = receive_reply(s);
    const int on_gpu = opened.sm_count >= 8 ? 256 : SMALL_ROUND_DIM; /* a tiny GPU needs less */
    if (opened.code == EXIT_OK)
        *tests = run_tests(s, on_cpu ? round_dim_on_cpu(s) : on_gpu, on_cpu);
    if (opened.code != EXIT_WRONG) return opened.code;
    *tests = (test_result){0, opened.found, problem_at(s->job.chosen, 0), .repeats = true};
    explain(&tests->found.facts, "that was as the file was loaded, before any call");
    return EXIT_OK;
}

static problem problem_to_profile(const supervisor *s) {
    const user_kernel *k = s->kernel;
    if (checks_given_sizes(s->job.chosen))
        return is_right(&k->on_cpu) ? k->on_cpu.problem : problem_at(s->job.chosen, 0);
    return cube_for(k, 2 * (s->runner.round_dim > 0 ? s->runner.round_dim : ROUND_DIM_ON_CPU));
}

static void take_profile(supervisor *s) {
    user_kernel *k = s->kernel;
    k->profiled = problem_to_profile(s);
    if (!is_right(&k->on_cpu) || interrupted()) return;
    send_request(s, (request){GET_PROFILE, {k->profiled}, .time_limit = s->job.chosen->time_limit});
    const reply r = receive_reply(s);
    k->has_profile = r.found.flaw == FLAW_NONE;
    k->profile = r.profile;
    if (k->has_profile)
        k->on_cpu.found.launches = r.found.launches;
    else
        explain(&k->on_cpu.left_out, "the counts, since %.300s", r.found.finding.text);
}

/* The interpreter's library, which may be the one that was given. False if there is none. */
static bool find_interpreted(const char *library, char path[PATH_MAX]) {
    const int stem =
        (int)(strlen(library) - strlen(is_for_interpreter(library) ? INTERPRETER_ENDING : ".so"));
    snprintf(path, PATH_MAX, "%.*s" INTERPRETER_ENDING, stem, library);
    return access(path, F_OK) == 0;
}

/* In a process of its own, beside the GPU's. The library is NULL if there is none. */
static void interpret(const options *chosen, const char *library, user_kernel *k) {
    supervisor s = {
        {library, chosen}, k, {.time_limit = chosen->time_limit, .grace = GRACE_SECONDS}};
    if (library == NULL || test_on(&s, true, &k->on_cpu) != EXIT_OK)
        diagnose(&k->on_cpu.found, FLAW_UNSUPPORTED, 0, "it was not compiled for the interpreter");
    if (k->on_cpu.found.flaw == FLAW_NOT_TRIED && k->on_cpu.left_out.text[0] != '\0')
        diagnose(&k->on_cpu.found, FLAW_UNSUPPORTED, 0, "%s", k->on_cpu.left_out.text);
    take_profile(&s);
    worker_stop(&s.worker);
}

/* The GPU has the last word on values, since it may run other code than the interpreter does. */
static bool says_more(const diagnosis *on_cpu, const diagnosis *on_gpu) {
    const bool has_lines = on_cpu->site_count > 0 || on_cpu->products.text[0] != '\0';
    if (!is_flawed(on_cpu) || !has_lines) return false;
    if (on_cpu->flaw == FLAW_TOO_SLOW) return on_gpu->flaw == FLAW_TOO_SLOW;
    return is_flawed(on_gpu) || on_cpu->site_count > 0;
}

static int try_kernel(supervisor *s) {
    const options *chosen = s->job.chosen;
    user_kernel *k = s->kernel;
    char path[PATH_MAX];
    const char *interpreted = find_interpreted(s->job.library, path) ? path : NULL;
    const bool skips_gpu = chosen->on_cpu || is_for_interpreter(s->job.library);
    const int code = skips_gpu ? EXIT_NO_GPU : test_on(s, false, &k->tests);
    const bool cpu_alone = skips_gpu || (code == EXIT_NO_GPU && interpreted != NULL);
    if (code != EXIT_OK && !cpu_alone) return code;
    if (!interrupted()) interpret(chosen, interpreted, k);
    if (interrupted()) return EXIT_INTERRUPTED;
    k->lacks_gpu = cpu_alone;
    k->is_from_cpu = cpu_alone || says_more(&k->on_cpu.found, &k->tests.found);
    if (k->is_from_cpu) k->tests = k->on_cpu;
    print_test_result(k, chosen);
    if (chosen->command != COMMAND_CHECK && !cpu_alone) time_kernel(s);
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
        if (user[i].tests.found.flaw == FLAW_UNSUPPORTED) return EXIT_NO_VERDICT;
    for (int i = 0; i < count; i++)
        if (user[i].tests.passed == 0) return EXIT_USAGE;
    return EXIT_OK;
}
