#include "core/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "core/loader.h"
#include "core/settings.h"

/* What became of a call, and what the user can do about it, if anything. */
static const struct {
    const char *description, *advice;
} results[DISPATCH_RESULTS] = {
    [TAKEN] = {"taken, with FP32 or FP64 accumulators"},
    [TAKEN_WITH_FAST_MATH] = {"taken, with fast math"},
    [FAILED] = {"taken, but CUDA refused a launch", "Leave more of the GPU's memory free."},
    [NOT_FP32] = {"passed: a matrix is not FP32",
                  "Rungs has only FP32 kernels, and FP16 or BF16 is faster than they are."},
    [ALLOWS_TF32] = {"passed: TF32 is allowed",
                     "TF32 is faster than Rungs, but keeps only 11 bits. To have FP32's accuracy, "
                     "set NVIDIA_TF32_OVERRIDE=0."},
    [OTHER_MATH] = {"passed: the math mode or compute type is not the default",
                    "Use CUBLAS_DEFAULT_MATH and CUBLAS_COMPUTE_32F."},
    [OTHER_ALGORITHM] = {"passed: the algorithm is not the default", "Use CUBLAS_GEMM_DEFAULT."},
    [SCALARS_ON_DEVICE] = {"passed: alpha and beta are in device memory",
                           "Use CUBLAS_POINTER_MODE_HOST."},
    [SM_COUNT_TARGET] = {"passed: the handle has an SM count target",
                         "Give 0 to cublasSetSmCountTarget, or to cuBLASLt's attribute."},
    [OTHER_EPILOGUE] = {"passed: Rungs lacks this epilogue of cuBLASLt's",
                        "It has the bias, ReLU and GELU, with no auxiliary output."},
    [OTHER_ATTRIBUTE] = {"passed: Rungs lacks a layout or an attribute of cuBLASLt's",
                         "Use strided batches, one order for C and D, and no scale pointers."},
    [TOO_LARGE_FOR_ARRAYS] = {"passed: m or n is over 262,144, with arrays of pointers",
                              "Use a strided batch."},
    [NO_PRODUCT] = {"passed: there is nothing to multiply"},
    [BAD_ARGUMENT] = {"passed: an argument is not valid"},
    [OVERLAPPING] = {"passed: the output overlaps an input", "Give the result memory of its own."},
    [UNSUITED_GPU] = {"passed: Rungs is not known to be faster on this GPU"},
    [CANNOT_RUN] = {"passed: this build of Rungs cannot run with this GPU or driver",
                    "Build or install it again, on this machine."},
    [NO_LEAD] = {"passed: the tuning file expects no lead over cuBLAS"},
    [BAD_SETTING] = {"passed: RUNGS_TUNING or RUNGS_GPU_LIMITS cannot be used",
                     "Mend or unset the variable."},
    [NOT_LAUNCHED] = {"passed: CUDA refused a launch", "Leave more of the GPU's memory free."},
};

typedef struct tally {
    unsigned long long calls;
    double flops;
} tally;

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP; /* for these two */
static tally tallies[DISPATCH_RESULTS];
static char first_error[512];
static bool is_fork;

void count_call(dispatch_result which, double flops) {
    if (!current_settings()->reports) return;
    pthread_mutex_lock(&lock);
    tallies[which].calls++;
    tallies[which].flops += flops;
    pthread_mutex_unlock(&lock);
}

void note_error(const char *text) {
    pthread_mutex_lock(&lock);
    if (first_error[0] == '\0') snprintf(first_error, sizeof first_error, "%s", text);
    pthread_mutex_unlock(&lock);
}

void warn_of_setting(const char *text) {
    static _Atomic unsigned long long warnings;
    if (warnings++ == 0) fprintf(stderr, "rungs: %s. Passing the products to cuBLAS\n", text);
}

static void forget_parent(void) {
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    memset(tallies, 0, sizeof tallies);
    first_error[0] = '\0';
    is_fork = true;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static const char *advice_for(dispatch_result which) {
    const settings *given = current_settings();
    if (which == TAKEN && given->math == RUNGS_MATH_FAST)
        return "Fast math would not be quicker at these shapes, or on this GPU.";
    if ((which == TAKEN || which == NO_LEAD) && given->math == RUNGS_MATH_DEFAULT)
        return "Large products may gain far more with RUNGS_MATH=fast, or `rungs run --fast`.";
    if (which == UNSUITED_GPU && !given->has_tuning)
        return "To take the products that are faster here, run `sgemm-bench calibrate --out FILE` "
               "and set RUNGS_TUNING=FILE. After pip install, sgemm-bench is `rungs bench`.";
    return results[which].advice;
}

static const char *cause_of_tf32(void) {
    if (current_settings()->forces_tf32) return "NVIDIA_TF32_OVERRIDE=1 turns it on.";
    if (current_settings()->pytorch_allows_tf32)
        return "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE=1 turns it on, as in NVIDIA's PyTorch images.";
    return "The program turns it on. In PyTorch, see torch.backends.cuda.matmul.";
}

static void print_result(dispatch_result which, double all_flops) {
    const tally *t = &tallies[which];
    fprintf(stderr, "rungs: %10llu %7.1f%%  %s\n", t->calls,
            all_flops > 0 ? 100 * t->flops / all_flops : 0, results[which].description);
    if (which == ALLOWS_TF32) fprintf(stderr, "rungs: %22s %s\n", "", cause_of_tf32());
    const char *advice = advice_for(which);
    if (advice != NULL) fprintf(stderr, "rungs: %22s %s\n", "", advice);
}

static void print_unseen(bool saw_a_call) {
    fputs("rungs: it cannot see cuDNN, grouped batches, cublasHgemm or cublasDgemm.\n", stderr);
    if (saw_a_call) return;
    fputs("rungs: nor can it see a program's own kernels, or a cuBLAS that is linked statically or "
          "found with dlsym, as in JAX. If this process only started others, they report for "
          "themselves.\n",
          stderr);
}

static void print_report(void) {
    unsigned long long taken = 0, passed = 0;
    double flops = 0;
    for (int i = 0; i < DISPATCH_RESULTS; i++) {
        *(i <= FAILED ? &taken : &passed) += tallies[i].calls;
        flops += tallies[i].flops;
    }
    /* Every child inherits LD_PRELOAD, so one that has nothing to do with cuBLAS keeps quiet. */
    const bool saw_a_call = taken + passed > 0;
    if (!saw_a_call && is_fork) return;
    const bool has_cublas = saw_a_call || is_loaded(&CUBLAS) || is_loaded(&CUBLASLT);
    if (!(has_cublas || is_first_process()) || !current_settings()->reports) return;
    if (!has_cublas) {
        fprintf(stderr,
                "rungs: %s did not load libcublas.so. Any process that it started reports for "
                "itself, and a cuBLAS that is linked statically cannot be seen.\n",
                program_invocation_short_name);
        return;
    }

    fprintf(stderr, "rungs: took %llu call%s, and passed %llu to cuBLAS\n", taken,
            taken == 1 ? "" : "s", passed);
    if (saw_a_call) fprintf(stderr, "rungs: %10s %8s  of %.3g flops\n", "calls", "share", flops);
    for (int i = 0; i < DISPATCH_RESULTS; i++)
        if (tallies[i].calls > 0) print_result(i, flops);
    if (first_error[0] != '\0') fprintf(stderr, "rungs: %s\n", first_error);
    print_unseen(saw_a_call);
}

__attribute__((destructor)) static void report_at_exit(void) {
    if (pthread_mutex_lock(&lock) != 0) return; /* a signal's handler has called exit under it */
    print_report();
    pthread_mutex_unlock(&lock);
}
