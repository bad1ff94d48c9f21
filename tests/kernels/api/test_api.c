/* What rungs.h promises, apart from the products themselves. */
#include <math.h>

#include "expect.h"
#include "gpu/blocking_kernel.h"
#include "host_product.h"
#include "rungs_kernel.h"

enum { FLOATS = 16 };

static rungs_handle handle;
static float *a, *b, *c;

static void fill(float *on_gpu, float value) {
    float values[FLOATS];
    for (int i = 0; i < FLOATS; i++) values[i] = value;
    copy_floats(NULL, on_gpu, values, FLOATS);
}

static bool c_starts_with(int count, float value) {
    float values[FLOATS];
    copy_floats(NULL, values, c, FLOATS);
    for (int i = 0; i < count; i++)
        if (values[i] != value) return false;
    return true;
}

static rungs_status two_by_two(int k, float alpha, const float *left, const float *right,
                               float beta) {
    return rungs_sgemm(handle, RUNGS_COL_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 2, 2, k, alpha, left, 2,
                       right, 4, beta, c, 2);
}

static void test_leading_dimensions(void) {
    fill(c, 7);
    EXPECT(rungs_sgemm(handle, RUNGS_COL_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 4, 3, 2, 1, a, 2, b, 3, 0,
                       c, 4) == RUNGS_BAD_ARGUMENT,
           "lda 2, column-major");
    EXPECT_TEXT(rungs_last_error(), "lda is 2, but must be at least 4");
    EXPECT(rungs_sgemm(handle, RUNGS_COL_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 2, 1, 1, 1, a, 2, b, 1, 0,
                       c, 1) == RUNGS_BAD_ARGUMENT,
           "ldc 1");
    EXPECT_TEXT(rungs_last_error(), "ldc is 1, but must be at least 2");
    EXPECT(rungs_sgemm(handle, RUNGS_COL_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 5, 1, 5, 1, a, 1, b, 5, 0,
                       c, 5) == RUNGS_BAD_ARGUMENT,
           "matrix by vector, lda 1");
    EXPECT_TEXT(rungs_last_error(), "lda is 1, but must be at least 5");
    EXPECT(c_starts_with(FLOATS, 7), "C after refused calls");

    EXPECT(rungs_sgemm(handle, RUNGS_ROW_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 4, 3, 2, 1, a, 2, b, 3, 0,
                       c, 3) == RUNGS_SUCCESS,
           "lda 2, row-major");
    EXPECT(c_starts_with(12, 2), "lda 2, row-major");
}

static rungs_problem launched;

static cudaError_t note_problem(const rungs_problem *p, const rungs_gpu *card,
                                cudaStream_t stream) {
    (void)card;
    (void)stream;
    launched = *p;
    return cudaSuccess;
}

static void test_user_descriptor(void) {
    static const rungs_kernel mine = {"mine", .launch = note_problem}, idle = {"idle"};
    EXPECT(rungs_set_descriptor(handle, NULL) == RUNGS_BAD_ARGUMENT, "no descriptor");
    EXPECT(rungs_set_descriptor(handle, &idle) == RUNGS_BAD_ARGUMENT, "no launcher");
    EXPECT(rungs_set_descriptor(handle, &mine) == RUNGS_SUCCESS &&
               two_by_two(3, 1, a, b, 0) == RUNGS_SUCCESS,
           rungs_last_error());
    EXPECT(launched.k == 3 && launched.a == b && launched.lda == 4, "swapped to row-major");
    EXPECT_TEXT(rungs_last_kernel(handle), "mine");
    EXPECT(rungs_set_kernel(handle, NULL) == RUNGS_SUCCESS, "the library's choice again");
}

static void test_calls_with_no_product(void) {
    fill(c, 3);
    EXPECT(two_by_two(0, 1, NULL, NULL, 2) == RUNGS_SUCCESS && c_starts_with(4, 6), "k 0");
    EXPECT(two_by_two(4, 0, NULL, NULL, 1) == RUNGS_SUCCESS && c_starts_with(4, 6), "alpha 0");
    fill(c, NAN);
    EXPECT(two_by_two(4, 0, NULL, NULL, 0) == RUNGS_SUCCESS && c_starts_with(4, 0), "both 0");
    EXPECT(rungs_sgemm(handle, RUNGS_ROW_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 0, 5, 5, 1, NULL, 5, NULL,
                       5, 0, NULL, 5) == RUNGS_SUCCESS,
           "m 0");
}

static bool c_is(const float *want, int count) {
    float got[FLOATS];
    copy_floats(NULL, got, c, FLOATS);
    for (int i = 0; i < count; i++)
        if (got[i] != want[i]) return false;
    return true;
}

/* A is all ones. */
static rungs_status sgemv(int m, int n, float alpha, const float *x, int incx, float beta,
                          int incy) {
    return rungs_sgemv(handle, RUNGS_COL_MAJOR, RUNGS_OP_N, m, n, alpha, alpha != 0 ? a : NULL, 4,
                       x, incx, beta, c, incy);
}

static void test_sgemv(void) {
    fill(c, 3);
    EXPECT(sgemv(2, 0, 1, NULL, 1, 2, 1) == RUNGS_SUCCESS && c_starts_with(FLOATS, 3),
           "n 0 does not scale");
    EXPECT(sgemv(2, 3, 0, NULL, -1, 2, -2) == RUNGS_SUCCESS && c_is((float[]){6, 3, 6, 3}, 4),
           "alpha 0");
    EXPECT(sgemv(2, 3, 1, b, 0, 0, 1) == RUNGS_BAD_ARGUMENT, "incx 0");
    EXPECT_TEXT(rungs_last_error(), "incx is 0");
    EXPECT(sgemv(5, 3, 1, b, 1, 0, 1) == RUNGS_BAD_ARGUMENT, "lda");
    EXPECT_TEXT(rungs_last_error(), "lda is 4, but must be at least 5");
    EXPECT(c_is((float[]){6, 3, 6, 3}, 4), "y after refused calls");
}

/* 1 x 1 products, of ones and the numbers from 1 to 4. */
static rungs_status batched(float alpha, int first_b, int stride_b, float beta, int stride_c,
                            int batch) {
    copy_floats(NULL, b, (float[]){1, 2, 3, 4}, 4);
    const rungs_status status = rungs_sgemm_strided_batched(
        handle, RUNGS_ROW_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 1, 1, 1, alpha, alpha != 0 ? a : NULL, 1,
        0, b + first_b, 1, stride_b, beta, c, 1, stride_c, batch);
    fill(b, 1);
    return status;
}

static void test_batches(const char *name) {
    MUST(rungs_set_kernel(handle, name));
    fill(c, 7);
    EXPECT(batched(1, 3, -1, 0, 2, 3) == RUNGS_SUCCESS && c_is((float[]){4, 7, 3, 7, 2, 7, 7}, 7),
           name);
    EXPECT(batched(0, 0, 1, 2, 1, 3) == RUNGS_SUCCESS && c_is((float[]){8, 14, 6, 7}, 4), name);
    EXPECT(batched(1, 0, 1, 0, 1, 0) == RUNGS_SUCCESS && c_starts_with(1, 8), "an empty batch");
    EXPECT(batched(1, 0, 1, 0, 0, 2) == RUNGS_BAD_ARGUMENT && c_starts_with(1, 8), "one C for all");
    EXPECT_TEXT(rungs_last_error(), "stride_c is 0");
}

/* While its stream is held, the product must not have happened. */
static void test_stream(const char *name) {
    const char *about = name != NULL ? name : "the default kernel";
    cudaStream_t stream = NULL;
    blocker *held = NULL;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaHostAlloc((void **)&held, sizeof *held, cudaHostAllocMapped));
    MUST(rungs_set_kernel(handle, name));
    MUST(two_by_two(4, 1, a, b, 0)); /* loads the kernel, which may wait for all streams */
    fill(c, 7);

    *held = (blocker){0};
    MUST(rungs_set_stream(handle, stream));
    MUST(block_stream(held, stream));
    MUST(two_by_two(4, 1, a, b, 0));
    EXPECT(c_starts_with(4, 7) || held->timed_out, about);
    held->released = 1;
    MUST(cudaStreamSynchronize(stream));
    EXPECT(c_starts_with(4, 4), about);

    MUST(rungs_set_stream(handle, NULL));
    MUST(cudaStreamDestroy(stream));
    MUST(cudaFreeHost(held));
}

static void test_unsupported(const char *name) {
    fill(c, 7);
    MUST(rungs_set_kernel(handle, name));
    EXPECT(two_by_two(4, 1, a, b, 0) == RUNGS_UNSUPPORTED && c_starts_with(4, 7), name);
    EXPECT_TEXT(rungs_last_error(), "compute capability");
}

static void test_handles_and_names(void) {
    EXPECT(rungs_create(NULL) == RUNGS_BAD_ARGUMENT, "create");
    EXPECT(rungs_destroy(NULL) == RUNGS_SUCCESS, "destroy");
    EXPECT(rungs_set_stream(NULL, NULL) == RUNGS_BAD_ARGUMENT, "set_stream");
    EXPECT(rungs_set_kernel(NULL, "naive") == RUNGS_BAD_ARGUMENT, "set_kernel");
    EXPECT(rungs_sgemm(NULL, RUNGS_ROW_MAJOR, RUNGS_OP_N, RUNGS_OP_N, 1, 1, 1, 1, a, 1, b, 1, 0, c,
                       1) == RUNGS_BAD_ARGUMENT,
           "sgemm");
    EXPECT_TEXT(rungs_last_error(), "handle is NULL");
    EXPECT(rungs_set_kernel(handle, "tiles") == RUNGS_BAD_ARGUMENT, "a misspelt name");
    EXPECT_TEXT(rungs_last_error(), "\"tiles\", but must be one of naive, coalesced, tiled");
    EXPECT(rungs_kernel_name(-1) == NULL && rungs_kernel_idea(1000) == NULL, "past the ends");
}

int main(void) {
    if (rungs_check_support(NULL) == RUNGS_NO_GPU) {
        puts(rungs_last_error());
        return EXIT_NO_GPU;
    }
    MUST(rungs_create(&handle));
    MUST(cudaMalloc((void **)&a, sizeof(float[3][FLOATS])));
    b = a + FLOATS;
    c = b + FLOATS;
    fill(a, 1);
    fill(b, 1);

    test_leading_dimensions();
    test_user_descriptor();
    test_calls_with_no_product();
    test_sgemv();
    test_handles_and_names();
    for (int i = 0; rungs_kernel_name(i) != NULL; i++) {
        const char *name = rungs_kernel_name(i);
        if (rungs_check_support(name) == RUNGS_SUCCESS) {
            test_stream(name);
            test_batches(name);
        } else {
            test_unsupported(name);
        }
    }
    test_stream(NULL);
    MUST(cudaFree(a));
    rungs_destroy(handle);
    return conclude();
}
