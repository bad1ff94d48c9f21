/* Text stays text in a cell, a problem's cells say what ran, and a result is known by its header.
 */
#include <stdlib.h>

#include "expect.h"
#include "report/csv.h"

static void expect_cell(const char *text, const char *want) {
    char *got = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&got, &length);
    csv_text(out, text);
    fclose(out);
    EXPECT(strcmp(got, want) == 0, got);
    free(got);
}

static void expect_problem(problem p, const char *want) {
    char got[256] = "";
    FILE *out = fmemopen(got, sizeof got, "w");
    csv_problem(out, &p);
    fclose(out);
    EXPECT_TEXT(got, want);
}

static void test_only_results_are_recognised(void) {
    char header[1024] = "";
    FILE *out = fmemopen(header, sizeof header, "w");
    csv_result_header(out);
    fclose(out);
    EXPECT(csv_is_result(header), header);
    const char *const others[] = {"", "\"", "m,n,k\n1,2,3\n", "__global__ void f() {}\n",
                                  "My notes\ngpu,kernel,math,m,n,k,outcome,tflops,speedup\n"};
    for (int i = 0; i < COUNT_OF(others); i++) EXPECT(!csv_is_result(others[i]), others[i]);
}

/* In any order and style, a header counts unless one of its names is spoilt. */
static void test_headers_from_spreadsheets(void) {
    const char *const names[] = {"gpu", "Kernel",  "math",   "M",      "n",
                                 "k",   "OUTCOME", "tflops", "speedup"};
    const char *const quotes[] = {"", "\"", " "};
    uint64_t state = 1;
    for (int round = 0; round < 1000; round++) {
        const int first = random_below(&state, COUNT_OF(names)),
                  spoilt = random_below(&state, 2 * COUNT_OF(names));
        const char delimiter = ",;\t"[random_below(&state, 3)];
        char text[256] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        if (random_below(&state, 2)) fputs("\xEF\xBB\xBF", out);
        for (int i = 0; i < COUNT_OF(names); i++) {
            const char *quote = quotes[random_below(&state, COUNT_OF(quotes))];
            if (i > 0) fputc(delimiter, out);
            fprintf(out, "%s%s%s%s", quote, names[(first + i) % COUNT_OF(names)],
                    i == spoilt ? " 2" : "", quote);
        }
        if (random_below(&state, 2)) fputs("\ngpu,kernel,math,m,n,k,outcome,tflops,speedup", out);
        fclose(out);
        EXPECT(csv_is_result(text) == (spoilt >= COUNT_OF(names)), text);
    }
}

static void test_settings_stay_text(void) {
    const run_facts run = {
        "card",           .command = "sweep",          .gpu_id = "",          .code = 80,
        .capability = 90, .limits = "shared=99,sms=2", .tuning = "=mine.txt", .held_sms = 3};
    const candidate who = {"naive", "", "fp32", .defines = "A=(1,2)", .limits = "squares"};
    char got[1024] = "";
    FILE *out = fmemopen(got, sizeof got, "w");
    csv_result(out, &run, &(row){&who, .verdict.outcome = OUTCOME_SKIPPED});
    fclose(out);
    EXPECT_TEXT(got, ",sm_80,sm_90,\"shared=99,sms=2\",'=mine.txt,3,\"A=(1,2)\",squares,none\n");
}

int main(void) {
    test_settings_stay_text();
    test_only_results_are_recognised();
    test_headers_from_spreadsheets();
    expect_problem((problem){{2, 3, 4}, .calls = 1, .epilogue = EPILOGUE_RELU_BIAS},
                   ",sgemm,1,1,1,1,relu-bias\n");
    expect_problem(
        (problem){{2, 3, 4}, .routine = ROUTINE_BATCHED, .batch = 9, .calls = 5000000000},
        ",batched,9,1,1,5000000000,none\n");
    expect_problem(
        (problem){{2, 1, 4}, .routine = ROUTINE_SGEMV, .incx = -2, .incy = 3, .calls = 1},
        ",sgemv,1,-2,3,1,none\n");
    const problem many = {{2000, 3000, 4000}, .routine = ROUTINE_BATCHED, .batch = 1000000000};
    EXPECT(fabs(tflops(&many, 1e6) / 4.8e7 - 1) < 1e-12, "the whole batch counts");
    expect_cell("", "");
    expect_cell("NVIDIA H100 80GB HBM3", "NVIDIA H100 80GB HBM3");
    expect_cell("C(1, 0)", "\"C(1, 0)\"");
    expect_cell("a \"b\"", "\"a \"\"b\"\"\"");
    expect_cell("two\nlines", "\"two\nlines\"");
    expect_cell("=1+1", "'=1+1");
    expect_cell("@SUM(A1,A2)", "\"'@SUM(A1,A2)\"");
    return conclude();
}
