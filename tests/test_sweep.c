/* What the sweep does with contenders that are wrong, or hard to time. */
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "expect.h"
#include "flawed.h"

enum { MOST_ROWS = 4, LINE_BYTES = 1024 };

static gpu g;
static char lines[1 + MOST_ROWS][LINE_BYTES];

/* Returns the exit code, and leaves the CSV in `lines`. */
static int sweep(const contender_list *kernels) {
    static options chosen;
    char path[] = "test-sweep-XXXXXX";
    close(mkstemp(path));
    const char *const argv[] = {"", "--sizes", "20", "--out", path};
    message why;
    MUST(!parse_options(COUNT_OF(argv), argv, &chosen, &why));
    const int code = command_sweep(&g, &chosen, kernels);

    memset(lines, 0, sizeof lines);
    FILE *file = fopen(path, "r");
    if (!EXPECT(file != NULL, path)) return code;
    for (int i = 0; i <= MOST_ROWS && fgets(lines[i], LINE_BYTES, file) != NULL; i++) continue;
    fclose(file);
    remove(path);
    return code;
}

/* Right while it is verified, which takes two calls, and idle once it is timed. */
static const char *run_only_twice(const contender *self, const gpu *on, const trial *t) {
    static int calls;
    return t->problem.size.m != 20 || ++calls <= 2 ? baseline.run(self, on, t) : NULL;
}

static void test_wrong_kernels_get_no_figure(void) {
    const contender_list kernels = {
        {flawed("writes zeros"), flawed("refuses"), {"idle", "", "fp32", run_only_twice}, baseline},
        4};
    EXPECT(sweep(&kernels) == EXIT_WRONG, "the exit code");
    EXPECT_TEXT(lines[1], ",wrong,,,,,,,,,,");
    EXPECT_TEXT(lines[2], ",failed,,,,,,,,,,");
    EXPECT_TEXT(lines[3], ",wrong,,,,,,,,,,");
    EXPECT_TEXT(lines[3], "after being timed");
    EXPECT_TEXT(lines[4], ",ok,");
}

static const char *run_on_default_stream(const contender *self, const gpu *on, const trial *t) {
    const contender naive = all_contenders().at[0];
    (void)self;
    MUST(rungs_set_stream(on->rungs, NULL));
    const char *refusal = naive.run(&naive, on, t);
    MUST(rungs_set_stream(on->rungs, on->stream));
    return refusal;
}

static void test_launcher_that_forgets_the_stream(void) {
    const contender_list kernels = {{{"astray", "", "fp32", run_on_default_stream}, baseline}, 2};
    EXPECT(sweep(&kernels) == EXIT_WRONG, "the exit code");
    EXPECT_TEXT(lines[1], ",wrong,,,,,,,,,,");
    EXPECT_TEXT(lines[1], "not queued on the stream");
    EXPECT_TEXT(lines[2], ",ok,");
}

/* The host contender synchronises, so a stream that was held for good would deadlock it. */
static void test_launcher_that_synchronises(void) {
    const contender_list kernels = {{flawed("right")}, 1};
    EXPECT(sweep(&kernels) == EXIT_OK, "the exit code");
    EXPECT_TEXT(lines[1], ",unblocked,");
}

static void test_descriptors(void) {
    contender_list kernels = {{flawed("Cublas"), baseline}, 2};
    message why;
    EXPECT(!check_descriptors(&kernels, &why), "a name used twice");
    EXPECT_TEXT(why.text, "two kernels are named cublas");
    kernels.at[0] = (contender){"mine", "", "fp31"};
    EXPECT(!check_descriptors(&kernels, &why), "an unknown math class");
    EXPECT_TEXT(why.text, "mine names no math class");
}

int main(void) {
    const int code = gpu_open(&g, 0);
    if (code != EXIT_OK) return code;
    test_descriptors();
    test_wrong_kernels_get_no_figure();
    test_launcher_that_forgets_the_stream();
    test_launcher_that_synchronises();
    gpu_close(&g);
    return conclude();
}
