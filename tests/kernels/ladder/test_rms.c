/* On large squares, the tensor-core rungs are as accurate as cuBLAS, or within 4 roundings, on
 * every family of input. Only a real GPU has the real truncation, and the real cuBLAS. */
#include <math.h>

#include "expect.h"
#include "verify/verify.h"

enum { CUBLAS, FP64_MMA, SPLIT, KERNELS };

static void test_square(gpu *g, const contender_list *kernels, int side) {
    trial t;
    verdict v[KERNELS];
    message about;
    MUST(!trial_create(&t, &(problem){{side, side, side}, .alpha = 1, .seed = 7}, true, &about));
    verify(g, &t, kernels->at, KERNELS, v);
    const family_list families = random_families();
    for (int i = 0; i < families.count; i++) {
        verify_next_input(g, &t, families.at[i], kernels->at, KERNELS, v);
        const double limit = fmax(v[CUBLAS].found.rms_error, 4 * 0x1p-24);
        for (int rung = FP64_MMA; rung <= SPLIT; rung++) {
            explain(&about, "%s, %s: %.3g against %.3g", kernels->at[rung].name,
                    problem_and_input(&t.problem).text, v[rung].found.rms_error, limit);
            EXPECT(v[rung].outcome == OUTCOME_OK && v[rung].found.rms_error <= limit, about.text);
        }
    }
    trial_destroy(&t);
}

int main(void) {
    gpu g;
    const int code = gpu_open(&g, 0);
    if (code != EXIT_OK) return code;
    if (rungs_check_support("split-fp16") != RUNGS_SUCCESS) {
        puts(rungs_last_error());
        return EXIT_NO_GPU;
    }
    contender_list kernels;
    message why;
    MUST(!choose_contenders("cublas,fp64-mma,split-fp16", &kernels, &why));
    /* At some of these cuBLAS splits k, which makes it more accurate. */
    for (int side = 1024; side <= 6144; side += 512) test_square(&g, &kernels, side);
    gpu_close(&g);
    return conclude();
}
