/* `check`: the fixed cases and seeded random shapes, over every kernel. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

#include "commands/commands.h"
#include "report/display.h"
#include "verify/cases.h"
#include "verify/verify.h"

/* Every fifth is large enough to fill a big GPU with the largest tiles, and a quarter have
 * an epilogue. */
static test_case random_case(uint64_t *state, int index, const distribution_list *inputs) {
    problem p = random_of_any_routine(state, index, index % 5 == 4 ? 4200 : 400, 40);
    p.input = inputs->at[scramble(p.seed) % inputs->count];
    if (p.routine != ROUTINE_SGEMV && index % 3 == 2)
        p.epilogue = (epilogue_kind)(1 + p.seed % (EPILOGUES - 1));
    return (test_case){.name = "random shape", .problem = p};
}

static void run_case(gpu *g, const test_case *c, const candidate_list *kernels, verdict *verdicts) {
    device_operands d;
    message why;
    if (!device_operands_create(&d, &c->problem, !c->has_answer, &why)) {
        skip_all(&why, kernels->count, verdicts);
        clear_progress();
        printf("skipped: %s, %s: %s\n", c->name, problem_title(&c->problem).text, why.text);
        return;
    }
    if (c->has_answer) {
        fill_with_formulas(g, &d, c->inputs);
        verify_answer(g, &d, &c->answer, kernels->at, kernels->count, verdicts);
    } else {
        verify(g, &d, kernels->at, kernels->count, verdicts);
    }
    device_operands_destroy(&d);
    for (int i = 0; i < kernels->count && c->needs_fp32; i++)
        if (verdicts[i].outcome == OUTCOME_WRONG && !is_full_precision(kernels->at[i].math))
            verdicts[i].outcome = OUTCOME_SKIPPED;
}

static void print_fault(const test_case *c, const candidate *who, const verdict *v) {
    clear_progress();
    printf("%s: %s on %s, %s: %s\n", outcome_name(v->outcome), who->name, c->name,
           problem_title(&c->problem).text, v->detail.text);
    if (v->found.chosen != NULL)
        printf("  it ran %s%s%s\n", v->found.chosen, v->found.plan[0] ? ": " : "", v->found.plan);
    if (!c->has_answer)
        printf("  to repeat: sgemm-bench --kernels %s %s\n", who->name,
               problem_flags(&c->problem).text);
}

int command_check(gpu *g, const options *chosen, const candidate_list *kernels) {
    int totals[MAX_CANDIDATES][OUTCOMES] = {{0}};
    bool any_fault = false, any_run = false;
    uint64_t state = chosen->common.seed;
    const int fixed = fixed_case_count(), count = fixed + chosen->random_shapes;
    for (int index = 0; index < count && !g->lost && !interrupted(); index++) {
        const test_case c =
            index < fixed ? fixed_case(index) : random_case(&state, index - fixed, &chosen->inputs);
        const message title = problem_title(&c.problem);
        verdict verdicts[MAX_CANDIDATES];
        show_progress(index, count, title.text, c.name);
        nvtxRangePushA(title.text);
        run_case(g, &c, kernels, verdicts);
        nvtxRangePop();
        for (int i = 0; i < kernels->count; i++) {
            totals[i][verdicts[i].outcome]++;
            any_run |= has_run(verdicts[i].outcome);
            if (!is_fault(verdicts[i].outcome)) continue;
            any_fault = true;
            print_fault(&c, &kernels->at[i], &verdicts[i]);
        }
    }
    clear_progress();

    printf("\n%s\n%-22s", g->name, "kernel");
    for (outcome o = OUTCOME_OK; o <= OUTCOME_SKIPPED; o++) printf("%12s", outcome_name(o));
    for (int i = 0; i < kernels->count; i++) {
        printf("\n%-22s", kernels->at[i].name);
        for (outcome o = OUTCOME_OK; o <= OUTCOME_SKIPPED; o++) printf("%12d", totals[i][o]);
    }
    putchar('\n');
    if (interrupted()) return EXIT_INTERRUPTED;
    if (any_run) return any_fault ? EXIT_WRONG : EXIT_OK;
    complain("nothing was checked: every case is unsupported or skipped");
    return EXIT_USAGE;
}
