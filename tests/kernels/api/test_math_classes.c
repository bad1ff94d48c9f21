/* Kernels are told apart by their kind and their math class, whatever their names. The test is
 * linked so that the library's choice sees one more kernel than the registry has. */
#include <stdlib.h>

#include "api/registry.h"
#include "example.h"
#include "expect.h"

static rungs_estimate instant(const rungs_problem *p, const rungs_gpu *card, bool workspace) {
    (void)p, (void)card, (void)workspace;
    return (rungs_estimate){0};
}

static cudaError_t launch_nothing(const rungs_problem *p, const rungs_gpu *card,
                                  cudaStream_t stream) {
    (void)p, (void)card, (void)stream;
    return cudaSuccess;
}

static rungs_kernel extra = {"extra", "", .launch = launch_nothing};

const rungs_kernel *real_kernel_at(int index) __asm__("__real_rungs_kernel_at");
const rungs_kernel *wrap_kernel_at(int index) __asm__("__wrap_rungs_kernel_at");
const rungs_kernel *wrap_kernel_at(int index) {
    return index == 0 ? &extra : real_kernel_at(index - 1);
}

static bool chooses_extra(const example *e, const char *math, rungs_math setting) {
    extra.math = math;
    extra.estimate = instant;
    rungs_handle handle = handle_for(NULL, NULL);
    MUST(rungs_set_math(handle, setting));
    MUST(pair_multiply(&e->pair, handle));
    const bool chosen = strcmp(rungs_last_kernel(handle), "extra") == 0;
    EXPECT(!chosen || rungs_last_math(handle) == math, "the class that its descriptor names");
    rungs_destroy(handle);
    extra.estimate = NULL;
    return chosen;
}

static void test_choice(const example *e) {
    EXPECT(chooses_extra(e, "split-fp16", RUNGS_MATH_FAST), "a second split, with fast math");
    EXPECT(!chooses_extra(e, "split-fp16", RUNGS_MATH_DEFAULT), "a second split, by default");
    EXPECT(chooses_extra(e, "fp64-sum", RUNGS_MATH_DEFAULT), "FP64 where it is fast");
    EXPECT(chooses_extra(e, "fp32", RUNGS_MATH_FAST), "fast math allows the default's classes");
    EXPECT(!chooses_extra(e, "tf32", RUNGS_MATH_FAST), "a class that no setting allows");
    EXPECT(!chooses_extra(e, NULL, RUNGS_MATH_FAST), "no class");
    setenv("CPU_GPU_MACHINE", "slow-fp64", 1);
    EXPECT(!chooses_extra(e, "fp64-sum", RUNGS_MATH_FAST), "FP64 where it is slow");
    unsetenv("CPU_GPU_MACHINE");
}

static void test_last_math(const example *e) {
    rungs_handle handle = handle_for("fp64-mma", NULL);
    EXPECT(rungs_last_math(handle) == NULL && rungs_last_math(NULL) == NULL, "no product yet");
    MUST(pair_multiply(&e->pair, handle));
    EXPECT_TEXT(rungs_last_math(handle), "fp64-sum");
    product_pair bad = e->pair;
    bad.problem.size.m = -1;
    EXPECT(pair_multiply(&bad, handle) != RUNGS_SUCCESS && rungs_last_math(handle) == NULL,
           "after a failure");
    rungs_destroy(handle);
}

static void test_settings_and_gpus(void) {
    static const struct {
        const char *math;
        rungs_math setting;
        rungs_status with_slow_fp64, on_turing;
    } classes[] = {{"split-fp16", RUNGS_MATH_FAST, RUNGS_SUCCESS, RUNGS_UNSUPPORTED},
                   {"fp32", RUNGS_MATH_DEFAULT, RUNGS_SUCCESS, RUNGS_SUCCESS},
                   {"fp64-sum", RUNGS_MATH_DEFAULT, RUNGS_UNSUPPORTED, RUNGS_UNSUPPORTED}};
    rungs_math setting = RUNGS_MATH_DEFAULT;
    for (int i = 0; i < COUNT_OF(classes); i++) {
        const char *math = classes[i].math;
        EXPECT(!rungs_math_setting(math, &setting) && setting == classes[i].setting, math);
        EXPECT(rungs_check_math(math) == RUNGS_SUCCESS, math);
        setenv("CPU_GPU_MACHINE", "slow-fp64", 1);
        EXPECT(rungs_check_math(math) == classes[i].with_slow_fp64, math);
        setenv("CPU_GPU_MACHINE", "turing", 1);
        EXPECT(rungs_check_math(math) == classes[i].on_turing, math);
        setenv("CPU_GPU_MACHINE", "no-device", 1);
        EXPECT(rungs_check_math(math) == RUNGS_NO_GPU, math);
        unsetenv("CPU_GPU_MACHINE");
    }
    static const char *const bad[] = {NULL, "", "FP32", "fp32 ", "tf32", "%s%n", "fp64-mma"};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        EXPECT(rungs_math_setting(bad[i], &setting) == RUNGS_BAD_ARGUMENT, "not a class");
        EXPECT(rungs_check_math(bad[i]) == RUNGS_BAD_ARGUMENT, "not a class");
    }
    EXPECT_TEXT(rungs_last_error(), "name is \"fp64-mma\", but must be a math class");
    EXPECT(rungs_math_setting("fp32", NULL) == RUNGS_BAD_ARGUMENT, "nowhere to put it");
    EXPECT_TEXT(rungs_last_error(), "setting is NULL");
}

static void test_kinds(void) {
    int counts[RUNGS_KIND_AUTOMATIC + 1] = {0}, i = 0;
    for (; rungs_kernel_name(i) != NULL; i++) {
        const char *name = rungs_kernel_name(i);
        const rungs_kind kind = rungs_kernel_kind(i);
        counts[kind]++;
        EXPECT((kind == RUNGS_KIND_AUTOMATIC) == (strncmp(name, "auto", 4) == 0), name);
        if (strcmp(name, "stream-k") == 0) EXPECT(kind == RUNGS_KIND_SHAPED, name);
        if (strcmp(name, "split-fp16") == 0) EXPECT(kind == RUNGS_KIND_RUNG, name);
        rungs_math setting = RUNGS_MATH_DEFAULT;
        EXPECT(rungs_math_setting(rungs_kernel_math(i), &setting) == RUNGS_SUCCESS, name);
    }
    EXPECT(counts[RUNGS_KIND_NONE] == 0 && counts[RUNGS_KIND_RUNG] == rungs_ladder_size(), "rungs");
    EXPECT(rungs_kernel_kind(-1) == RUNGS_KIND_NONE && rungs_kernel_kind(i) == RUNGS_KIND_NONE,
           "outside the list");
}

int main(void) {
    const example e = example_of((problem){{8, 8, 8}, .alpha = 1});
    test_choice(&e);
    test_last_math(&e);
    test_settings_and_gpus();
    test_kinds();
    example_destroy(&e);
    return conclude();
}
