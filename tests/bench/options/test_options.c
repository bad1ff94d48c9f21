/* The command line. */
#include <math.h>

#include "expect.h"
#include "gpu/candidate.h"
#include "options/options.h"

enum { MOST_WORDS = 32 };

static options chosen;
static message why;

/* Splits at spaces. */
static bool parse(const char *line) {
    static message copy;
    explain(&copy, "%s", line);
    const char *argv[MOST_WORDS] = {"sgemm-bench"};
    int argc = 1;
    for (char *word = strtok(copy.text, " "); word != NULL; word = strtok(NULL, " "))
        argv[argc++] = word;
    why.text[0] = '\0';
    free_options(&chosen);
    return parse_options(argc, argv, &chosen, &why);
}

static void test_examples(void) {
    EXPECT(parse("") && chosen.command == COMMAND_SWEEP && !chosen.warm_cache, "the defaults");
    EXPECT(parse("--seed=9 check --random 3") && chosen.command == COMMAND_CHECK &&
               chosen.common.seed == 9 && chosen.random_shapes == 3,
           why.text);
    EXPECT(parse("check a.so --device CPU") && chosen.on_cpu, "--device cpu");
    EXPECT(parse("counts a.so --sizes 9 --out a.csv") && chosen.on_cpu, "counts");
    EXPECT(!parse("a.so --device cpu") && !parse("check --device cpu") && !parse("counts") &&
               !parse("counts a.so --device 0"),
           "the CPU only checks and counts files");
    EXPECT(parse("--cache WARM --beta -2 --device 1") && chosen.warm_cache &&
               chosen.common.beta == -2 && chosen.device == 1,
           why.text);
    EXPECT(parse("--sizes 5,6 --transa N,T --transb t,n") && problem_count(&chosen) == 8, why.text);
    const problem sixth = problem_at(&chosen, 5);
    EXPECT(strcmp(problem_title(&sixth).text, "6x6x6 col NN") == 0, problem_title(&sixth).text);

    EXPECT(parse("--sizes 5,6 --epilogue none,GELU-bias") && problem_count(&chosen) == 4 &&
               problem_at(&chosen, 3).epilogue == EPILOGUE_GELU_BIAS && chosen.kernels != NULL,
           why.text);
    EXPECT(parse("--load Sustained") && chosen.sustained && chosen.warm_cache, why.text);
    EXPECT(parse("host-time") && problem_count(&chosen) == 200 && chosen.kernels != NULL, why.text);
    EXPECT(parse("accuracy") && problem_count(&chosen) == 10 * (DISTRIBUTIONS - 2), why.text);
    EXPECT(parse("--sizes 7 --input huge accuracy") && problem_count(&chosen) == 1, why.text);
    EXPECT(parse("check --input all") && chosen.inputs.count == DISTRIBUTIONS, why.text);

    static const char *const refused[][2] = {
        {"--size 5", "there is no flag \"--size\""},
        {"--sizes", "--sizes needs a value"},
        {"--out --dry-run", "--out needs a value"},
        {"--sizes 128 256", "commas, not spaces"},
        {"--sizes 8 --sizes=9", "--sizes is given twice. A list takes commas"},
        {"--alpha nan", "--alpha is \"nan\""},
        {"--alpha 0", "other than 0"},
        {"--beta 1e99", "a float can hold"},
        {"--beta 1e-99", "a float can hold"},
        {"--beta 0,5", "--beta is \"0,5\""},
        {"--seed -1", "from 0 to 4294967295"},
        {"--layout diagonal", "row or col"},
        {"--input noise", "\"noise\" is not one of signed, positive,"},
        {"--input all,ramp", "\"all\" is not one of"},
        {"--load heavy", "burst or sustained"},
        {"--load sustained --cache cold", "does not go with"},
        {"--hold-sms -1", "from 0 to 1000"},
        {"--hold-sms 1 --load sustained", "does not go with"},
        {"accuracy --hold-sms 1", "does not apply to accuracy"},
        {"calibrate", "calibrate needs --out"},
        {"calibrate --out t --seconds 0", "over 0 and up to 600"},
        {"calibrate --out t --seconds 601", "over 0 and up to 600"},
        {"calibrate --out t --sizes 9", "--sizes does not apply to calibrate"},
        {"calibrate --out t mine.so", "calibrate takes no file"},
        {"--seconds 5", "--seconds does not apply to the sweep"},
        {"accuracy --load sustained", "--load does not apply to accuracy"},
        {"--dry-run=yes", "takes no value"},
        {"check --sizes 5", "--sizes does not apply to check"},
        {"--routine dgemm", "sgemm, batched or sgemv"},
        {"--batch 1,024", "--batch is \"1,024\""},
        {"--epilogue tanh", "\"tanh\" is not one of none, default, relu"},
        {"--epilogue bias --routine sgemv", "--epilogue does not apply to sgemv"},
        {"--epilogue bias a.so", "--epilogue does not apply to a file of your own"},
        {"--epilogue bias host-time", "--epilogue does not apply to host-time"},
        {"--batch 0", "from 1 to"},
        {"--batch 4,", "between commas"},
        {"--batch 4x", "between commas"},
        {"--batch 99999999999999999999", "from 1 to"},
        {"--incy 2", "need --routine sgemv"},
        {"--routine sgemv --incx 0", "other than 0"},
        {"--routine sgemv --incy -1000001", "from -1000000"},
        {"--routine sgemm --batch 2", "--batch does not go with --routine sgemm"},
        {"--routine sgemv --batch 2", "--batch does not apply to sgemv"},
        {"--routine sgemv --transb N,T", "--transb does not apply to sgemv"},
        {"--sizes 8x8x8 --routine sgemv", "\"8x8x8\" has an n other than 1"},
        {"--shapes deepbench --sizes 5", "not both"},
        {"--shapes deepbench --transa T", "--transa does not go with deepbench"},
        {"--shapes deepbench --routine sgemv", "deepbench, line 2: n must be 1"},
        {"--shapes random --routine sgemv", "does not apply to sgemv"},
        {"--shapes=", "the name of a file"},
        {"check --shapes random", "--shapes does not apply to check"},
        {"list info", "list takes nothing else"},
    };
    for (int i = 0; i < COUNT_OF(refused); i++) {
        EXPECT(!parse(refused[i][0]), refused[i][0]);
        EXPECT_TEXT(why.text, refused[i][1]);
    }
    EXPECT(!parse("--out a --out b") && strcmp(why.text, "--out is given twice") == 0, why.text);
}

static void test_several_sources(void) {
    static const char *const lines[] = {"--shapes deepbench random", "--shapes=random deepbench",
                                        "--shapes random --seed 1 --shapes deepbench",
                                        "--shapes deepbench random once a.so"};
    for (int i = 0; i < COUNT_OF(lines); i++)
        EXPECT(parse(lines[i]) && problem_count(&chosen) == 243 + 200, lines[i]);
    EXPECT(chosen.command == COMMAND_ONCE && chosen.user_count == 1, "a command ends the files");
    EXPECT(parse("--shapes random a.so") && chosen.user_count == 1, "and so does a kernel");
    EXPECT(!parse("--shapes random --shapes random"), "its calls would count twice");
    EXPECT_TEXT(why.text, "names random twice");
}

static void test_routines(void) {
    EXPECT(parse("--sizes 5"), why.text);
    problem p = problem_at(&chosen, 0);
    EXPECT(p.routine == ROUTINE_SGEMM && p.batch == 1 && p.incx == 1 && p.incy == 1 && p.calls == 1,
           "the defaults");
    EXPECT(parse("--sizes 5,6 --batch 1,70 --transa N,T") && problem_count(&chosen) == 8, why.text);
    p = problem_at(&chosen, 6);
    EXPECT(p.routine == ROUTINE_BATCHED && p.size.n == 6 && p.batch == 70 && !p.transa, "batched");
    EXPECT(parse("--sizes 4:8:x2,3x1x9 --incx -3 --routine SGEMV --incy 2"), why.text);
    p = problem_at(&chosen, 1);
    EXPECT(p.routine == ROUTINE_SGEMV && p.incx == -3 && p.incy == 2, "sgemv");
    EXPECT(p.size.m == 8 && p.size.n == 1 && p.size.k == 8, "a lone size is the matrix's");
    EXPECT(problem_at(&chosen, 2).size.k == 9, "Mx1xK");
}

static void test_flags_fill_in_shapes(void) {
    EXPECT(parse("--shapes deepbench") && strcmp(chosen.kernels, "auto,auto-fast") == 0, why.text);
    const problem alone = problem_at(&chosen, 40);
    EXPECT(parse("--shapes deepbench --layout row --batch 2,3 --beta 4 --input ramp,huge") &&
               problem_count(&chosen) == 4 * 243,
           why.text);
    const problem p = problem_at(&chosen, 4 * 40 + 3);
    EXPECT(p.size.m == alone.size.m && p.size.n == alone.size.n && p.transa == alone.transa &&
               p.transb == alone.transb && (p.transa || p.transb),
           "what the shapes state");
    EXPECT(p.row_major && p.routine == ROUTINE_BATCHED && p.batch == 3 && p.beta == 4 &&
               p.input == INPUT_HUGE,
           "what the flags state");
}

/* The flags that `check` prints for a failure make the very same problem. */
static void test_repeat_flags(uint64_t *state) {
    problem p = random_problem(state, 5000);
    p.alpha = ldexpf((float)(1 + random_below(state, 1 << 24)), random_below(state, 200) - 130);
    p.input = (input_distribution)random_below(state, DISTRIBUTIONS);
    const message flags = problem_flags(&p);
    EXPECT(parse(flags.text) && problem_count(&chosen) == 1, why.text);
    const problem again = problem_at(&chosen, 0);
    EXPECT(again.alpha == p.alpha && strcmp(problem_flags(&again).text, flags.text) == 0,
           flags.text);
}

static void test_random_words(uint64_t *state) {
    static const char *const words[] = {
        "a.so",      "a.cu",     "--time-limit", "--strict",  "--within-limits",
        "--sizes",   "--alpha",  "--beta",       "--pad",     "--offset",
        "--transa",  "--out",    "--seed=",      "--dry-run", "check",
        "once",      "-",        "--",           "=",         "T",
        "0",         "7",        "-1",           "1e40",      "99999999999999999999",
        "\xff",      "accuracy", "--input",      "--load",    "--hold-sms",
        "host-time", "--shapes", "sustained",    "huge,"};
    message line = {""};
    for (int i = random_below(state, 5); i > 0; i--) {
        const message before = line;
        explain(&line, "%s %s", before.text, words[random_below(state, COUNT_OF(words))]);
    }
    const problem *p = &chosen.common;
    if (parse(line.text))
        EXPECT(problem_count(&chosen) > 0 && isnormal(p->alpha) && isfinite(p->beta) &&
                   p->pad >= 0 && p->offset >= 0 && chosen.held_sms >= 0 &&
                   !(chosen.held_sms > 0 && chosen.sustained),
               line.text);
    else
        EXPECT(why.text[0] != '\0', line.text);
}

/* A list gives each of its kernels once, or is refused if any item is not a kernel's name. */
static void test_random_kernels(uint64_t *state) {
    static const char *const items[] = {"naive",   " Naive ", "tiled", "TILED",      "cublas",
                                        "cublas ", "",        "tile",  "naive tiled"};
    enum { KERNELS = 3 }; /* each is spelt in two ways, and the items after those are bad */
    bool named[KERNELS] = {false}, valid = true;
    message list = {""};
    for (int i = 0, count = 1 + random_below(state, 5); i < count; i++) {
        const int item = random_below(state, COUNT_OF(items));
        const message before = list;
        explain(&list, "%s%s%s", before.text, i > 0 ? "," : "", items[item]);
        if (item < 2 * KERNELS)
            named[item / 2] = true;
        else
            valid = false;
    }
    candidate_list kernels;
    EXPECT(choose_candidates(list.text, &kernels, &why) == valid, list.text);
    if (valid)
        EXPECT(kernels.count == named[0] + named[1] + named[2], list.text);
    else
        EXPECT_TEXT(why.text, "is not one of naive,");
}

/* Each size gets each named distribution once, in the order given. One bad name refuses the list.
 */
static void test_random_inputs(uint64_t *state) {
    static const char *const bad[] = {"", "uniform", "graded-", "log"};
    input_distribution order[DISTRIBUTIONS];
    bool named[DISTRIBUTIONS] = {false}, valid = true;
    int distinct = 0;
    message line = {"--sizes 3,4 --input="};
    for (int i = 0, count = 1 + random_below(state, 20); i < count; i++) {
        const int item = random_below(state, DISTRIBUTIONS + 1);
        const bool known = item < DISTRIBUTIONS;
        const message before = line;
        explain(&line, "%s%s%s", before.text, i > 0 ? "," : "",
                known ? input_names[item] : bad[random_below(state, COUNT_OF(bad))]);
        valid &= known;
        if (!known || named[item]) continue;
        named[item] = true;
        order[distinct++] = (input_distribution)item;
    }
    if (!EXPECT(parse(line.text) == valid, line.text) || !valid) return;
    EXPECT(problem_count(&chosen) == 2 * distinct, line.text);
    for (int i = 0; i < 2 * distinct; i++) {
        const problem p = problem_at(&chosen, i);
        EXPECT(p.input == order[i % distinct] && p.size.k == 3 + i / distinct, line.text);
    }
}

static void test_user_files(void) {
    EXPECT(parse("a.so --seed 2 b.so") && chosen.user_count == 2 && chosen.time_limit == 10,
           why.text);
    EXPECT(problem_at(&chosen, 0).row_major && problem_count(&chosen) == 6, "a file's defaults");
    EXPECT(parse("a.so --layout col") && !problem_at(&chosen, 0).row_major, "as asked");
    EXPECT(parse("a.so --shapes deepbench") && !problem_at(&chosen, 0).row_major, "as listed");
    EXPECT(parse("a.so check --sizes 4 --beta 2 --time-limit .5") && chosen.time_limit == 0.5f,
           why.text);
    EXPECT(parse("check a.so b.failed --strict --out a.csv") && chosen.user_count == 2, why.text);
    EXPECT(parse("counts a.so --within-limits") && chosen.within_limits, why.text);
    const char *const refused[][2] = {
        {"a.cu", "give it to scripts/run"},
        {"--time-limit 5", "only to a .cu file"},
        {"a.so --time-limit 0", "a number of seconds"},
        {"a.so --time-limit inf", "a number of seconds"},
        {"check a.so --beta 2", "--beta does not apply to check of a file without --sizes"},
        {"check a.so --sizes 4 --random 3", "--random does not apply"},
        {"check a.so --kernels naive", "--kernels does not apply"},
        {"a.cuh", "give it to scripts/run"},
        {"a.so -DBM=8", "go to scripts/run or `rungs bench`"},
        {"--strict", "only to a .cu file"},
        {"a.so --strict --within-limits", "does not go with --within-limits"},
        {"check a.so --within-limits", "--within-limits does not apply"},
        {"check --out a.csv", "--out does not apply"},
        {"once a.so b.so", "once takes one file"},
        {"list a.so", "list takes no file"},
    };
    for (int i = 0; i < COUNT_OF(refused); i++)
        if (EXPECT(!parse(refused[i][0]), refused[i][0])) EXPECT_TEXT(why.text, refused[i][1]);
}

static void test_default_kernels(void) {
    candidate_list kernels;
    EXPECT(choose_candidates(NULL, &kernels, &why) && kernels.count == all_candidates().count - 1 &&
               strcmp(kernels.at[kernels.count - 1].name, "cublas") == 0,
           "all but cublas-tf32");
    leave_out_shaped(&kernels);
    const int rungs = rungs_ladder_size();
    EXPECT(kernels.count == rungs + 3, "the ladder, the automatic two and cuBLAS");
    for (int i = 0; i < kernels.count; i++)
        EXPECT(kernels.at[i].rung == (i < rungs ? i + 1 : 0), kernels.at[i].name);
}

int main(void) {
    test_examples();
    test_several_sources();
    test_routines();
    test_flags_fill_in_shapes();
    test_user_files();
    test_default_kernels();
    uint64_t state = 1;
    for (int i = 0; i < 5000; i++) {
        test_repeat_flags(&state);
        test_random_words(&state);
        test_random_kernels(&state);
        test_random_inputs(&state);
    }
    return conclude();
}
