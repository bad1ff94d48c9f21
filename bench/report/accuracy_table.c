/* The summary that `accuracy` prints in place of its thousands of rows. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/display.h"

enum { INPUTS_ACROSS = 4, CELL_WIDTH = 17 };

/* One shape's rows, which are in order of input and then of kernel. */
typedef struct grid {
    const row *rows;
    int kernels, inputs;
} grid;

static bool same_shape(const row *a, const row *b) {
    return strcmp(problem_title(&a->problem).text, problem_title(&b->problem).text) == 0;
}

/* The largest shape on which anything ran. An input that Ctrl-C cut short is left out. */
static grid largest_shape(const row *rows, int count, int kernels) {
    const row *end = rows, *largest = NULL;
    while (end + kernels <= rows + count && end[kernels - 1].index == end->index) end += kernels;
    for (const row *r = rows; r < end; r++)
        if (r->verdict.found.math != NULL &&
            (largest == NULL || problem_flops(&r->problem) > problem_flops(&largest->problem)))
            largest = r;
    if (largest == NULL) return (grid){rows, kernels, 0};
    const row *first = rows;
    while (!same_shape(first, largest)) first++;
    const row *past = first + kernels;
    while (past < end && same_shape(past, first) && past->problem.input != first->problem.input)
        past += kernels;
    return (grid){first, kernels, (int)(past - first) / kernels};
}

static const row *cell_at(const grid *g, int input, int kernel) {
    return &g->rows[input * g->kernels + kernel];
}

static void print_cell(const row *r) {
    message error = {""}, cell;
    if (!isnan(r->verdict.found.rms_error)) explain(&error, "%.1e ", r->verdict.found.rms_error);
    if (r->verdict.outcome == OUTCOME_OK)
        explain(&cell, "%s%5.2fx", error.text, speedup(&r->timing));
    else
        explain(&cell, "%s%6s", error.text, outcome_name(r->verdict.outcome));
    printf("%*s", CELL_WIDTH, cell.text);
}

static void print_kernel(const grid *g, int kernel, int first, int end) {
    const row *leftmost = cell_at(g, first, kernel);
    bool any_guard = false;
    const int width = kernel_width(g->rows, g->kernels);
    printf("  %-*s %-10s", width, leftmost->who->name, row_math(leftmost));
    for (int input = first; input < end; input++) {
        print_cell(cell_at(g, input, kernel));
        any_guard |= cell_at(g, input, kernel)->verdict.found.recomputed > 0;
    }
    putchar('\n');
    if (!any_guard) return;
    printf("    %-*s", width + 9, "recomputed");
    for (int input = first; input < end; input++)
        printf("%*.3g%%", CELL_WIDTH - 1,
               100 * cell_at(g, input, kernel)->verdict.found.recomputed);
    putchar('\n');
}

static void print_grid(const grid *g) {
    printf("RMS error against FP64, and speedup over cuBLAS, at %s\n",
           problem_title(&g->rows[0].problem).text);
    for (int first = 0; first < g->inputs; first += INPUTS_ACROSS) {
        const int end = first + INPUTS_ACROSS < g->inputs ? first + INPUTS_ACROSS : g->inputs;
        printf("\n  %-*s %-10s", kernel_width(g->rows, g->kernels), "kernel", "math");
        for (int input = first; input < end; input++)
            printf("%*s", CELL_WIDTH, input_names[cell_at(g, input, 0)->problem.input]);
        putchar('\n');
        for (int kernel = 0; kernel < g->kernels; kernel++) print_kernel(g, kernel, first, end);
    }
}

/* Being wrong depends on the input. Being unsupported or short of memory does not. */
static bool same_failure(const row *a, const row *b) {
    return a->who == b->who && a->verdict.outcome == b->verdict.outcome &&
           (!is_fault(a->verdict.outcome) || a->problem.input == b->problem.input);
}

static void print_failures(const row *rows, int count) {
    for (const row *r = rows; r < rows + count; r++) {
        if (r->verdict.outcome == OUTCOME_OK) continue;
        const row *first = rows;
        while (!same_failure(first, r)) first++;
        if (first != r) continue;
        int times = 0;
        for (const row *later = r; later < rows + count; later++) times += same_failure(later, r);
        printf("%s: %s in %d row%s, first at %s: %s\n", outcome_name(r->verdict.outcome),
               r->who->name, times, plural(times), problem_and_input(&r->problem).text,
               r->verdict.detail.text);
    }
}

void print_accuracy_table(const row *rows, int count, int kernels) {
    const grid largest = largest_shape(rows, count, kernels);
    if (largest.inputs > 0) print_grid(&largest);
    putchar('\n');
    print_failures(rows, count);
}
