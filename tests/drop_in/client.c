/* A program of cuBLAS's, for products.py to run with the drop-in. Usage: client SCENARIO */
#include <math.h>
#include <stdlib.h>

#include "cublas_pair.h"
#include "example.h"
#include "expect.h"

static cublasHandle_t handle;
static cudaStream_t stream;
static const form plain = {PLAIN};

static void expect_right(const example *e, form how) {
    const message title = problem_title(&e->pair.problem);
    EXPECT(pair_multiply_by_cublas(&e->pair, handle, how) == CUBLAS_STATUS_SUCCESS, title.text);
    EXPECT(was_computed(e, stream), title.text);
}

/* 96 calls, with every function on several problems. */
static void every_form(void) {
    uint64_t state = 1;
    for (int i = 0; i < 96; i++) {
        const example e = example_of(exact_column_major(random_of_any_routine(&state, i, 40, 4)));
        expect_right(&e, (form){i % 3, .is_64 = i / 12 % 2});
        example_destroy(&e);
    }
}

/* 24 calls, and one more whose C is its A. */
static void arrays_of_pointers(void) {
    uint64_t state = 3;
    for (int i = 0; i < 24; i++) {
        const example e = example_of(exact_column_major(random_batched(&state, 30, 6)));
        const pair_arrays arrays = arrays_create(&e.pair);
        expect_right(&e, (form){i % 2 ? GEMM_EX : PLAIN, .is_64 = i / 2 % 2, .arrays = &arrays});
        arrays_destroy(&arrays);
        example_destroy(&e);
    }
    const example e =
        example_of((problem){{4, 4, 4}, .alpha = 1, .routine = ROUTINE_BATCHED, .batch = 2});
    const pair_arrays arrays = arrays_create(&e.pair),
                      in_place = {{arrays.at[0], arrays.at[1], arrays.at[0]}};
    MUST(pair_multiply_by_cublas(&e.pair, handle, (form){.arrays = &in_place}));
    MUST(cudaStreamSynchronize(stream));
    arrays_destroy(&arrays);
    example_destroy(&e);
}

static void every_form_pedantic(void) {
    MUST(cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH));
    every_form();
}

/* Each setting is for one call, and the last two calls have none that matters. */
static void settings(void) {
    const example e = example_of((problem){{30, 20, 10}, .alpha = 2, .beta = -1});
    float *scalars = NULL;
    MUST(cudaMalloc((void **)&scalars, 2 * sizeof *scalars));
    copy_floats(stream, scalars, (const float[]){2, -1}, 2);
    MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    expect_right(&e, (form){.scalars = scalars});
    MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    MUST(cudaFree(scalars));

    MUST(cublasSetSmCountTarget(handle, 1));
    expect_right(&e, plain);
    MUST(cublasSetSmCountTarget(handle, 0));
    expect_right(&e, (form){GEMM_EX, .is_pedantic = true});
    expect_right(&e, (form){GEMM_EX, .allows_tf32 = true});
    expect_right(&e, (form){GEMM_EX, .has_algorithm = true});
    MUST(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
    expect_right(&e, plain);

    MUST(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    expect_right(&e, plain);
    MUST(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
    expect_right(&e, plain);
    example_destroy(&e);
}

/* Prints the status and the result of seeded calls, of which most are empty or wrong. */
static void statuses(void) {
    enum { FLOATS = 64 };
    static const int sizes[] = {-1, 0, 1, 2, 3, 3, 3, 3}, steps[] = {-1, 0, 1, 2, 3, 3, 4, 4, 4, 4};
    static const cublasOperation_t ops[] = {CUBLAS_OP_N, CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C,
                                            CUBLAS_OP_CONJG};
    float given[3 * FLOATS], c[FLOATS], *a = NULL;
    uint64_t state = 2;
    for (int i = 0; i < COUNT_OF(given); i++) given[i] = draw_integer(&state);
    MUST(cudaMalloc((void **)&a, sizeof given));
    float *b = a + FLOATS, *on_gpu = b + FLOATS;
#define ANY(choices) (choices)[random_below(&state, COUNT_OF(choices))]
    for (int i = 0; i < 2000; i++) {
        const cublasOperation_t transa = ANY(ops), transb = ANY(ops);
        const int m = ANY(sizes), n = ANY(sizes), k = ANY(sizes), batch = ANY(sizes);
        const int lda = ANY(steps), ldb = ANY(steps), ldc = ANY(steps);
        const float alpha = (float)random_below(&state, 4), beta = (float)random_below(&state, 3);
        const cudaDataType type = i % 20 == 3 ? CUDA_R_8I : CUDA_R_32F;
        copy_floats(stream, a, given, COUNT_OF(given));
        cublasStatus_t status;
        if (i % 4 == 0)
            status = cublasSgemm(handle, transa, transb, m, n, k, &alpha, a, lda, b, ldb, &beta,
                                 on_gpu, ldc);
        else if (i % 4 == 1)
            status = cublasSgemv(handle, transa, m, n, &alpha, a, lda, b, ldb, &beta, on_gpu, ldc);
        else if (i % 4 == 2)
            status = cublasSgemmStridedBatched(handle, transa, transb, m, n, k, &alpha, a, lda, 16,
                                               b, ldb, 0, &beta, on_gpu, ldc, 16, batch);
        else
            status = cublasSgemmEx(handle, transa, transb, m, n, k, &alpha, a, type, lda, b,
                                   CUDA_R_32F, ldb, &beta, on_gpu, CUDA_R_32F, ldc);
        copy_floats(stream, c, on_gpu, FLOATS);
        double digest = 0;
        for (int j = 0; j < FLOATS; j++) digest += (j + 1.0) * c[j];
        EXPECT(isfinite(digest), "C");
        printf("call %d, ops %d %d, %dx%dx%d x %d, ld %d %d %d: status %d, C %.0f\n", i, transa,
               transb, m, n, k, batch, lda, ldb, ldc, status, digest);
    }
    MUST(cudaFree(a));
}

/* One handle puts a product on each of two streams, of which the first is held back. */
static void two_streams(void) {
    const example first = example_for_split(), second = example_for_split();
    cudaStream_t other = NULL;
    MUST(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    expect_right(&first, plain); /* loading the kernels may wait for the GPU */

    blocker *held = hold_stream(stream);
    MUST(pair_multiply_by_cublas(&first.pair, handle, plain));
    MUST(cublasSetStream(handle, other));
    MUST(pair_multiply_by_cublas(&second.pair, handle, plain));
    MUST(cudaStreamSynchronize(other));
    EXPECT(!has_begun(&first, other), "the product on the held stream");
    EXPECT(release_stream(held, stream), "neither the host nor the other stream waits");
    EXPECT(was_computed(&first, stream) && was_computed(&second, other), "both products");

    MUST(cublasSetStream(handle, stream));
    MUST(cudaStreamDestroy(other));
    example_destroy(&first);
    example_destroy(&second);
}

static void expect_right_in_graph(const example *e) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(pair_multiply_by_cublas(&e->pair, handle, plain));
    MUST(cudaStreamEndCapture(stream, &graph));
    EXPECT(!has_begun(e, stream), "a captured product has not run");
    MUST(cudaGraphInstantiate(&ready, graph, 0));
    for (int launch = 0; launch < 2; launch++) {
        MUST(cudaGraphLaunch(ready, stream));
        EXPECT(was_computed(e, stream), "a graph's launch");
    }
    MUST(cudaGraphExecDestroy(ready));
    MUST(cudaGraphDestroy(graph));
}

/* Three calls. The handle's very first is captured, and none uses the workspace that cuBLAS was
 * given, which a program may have given to other graphs too. */
static void graphs(void) {
    enum { BYTES = 16 << 20 };
    const example e = example_for_split();
    float *memory = NULL, first = 0;
    MUST(cudaMalloc((void **)&memory, BYTES));
    expect_right_in_graph(&e);

    MUST(cublasSetWorkspace(handle, memory, BYTES));
    MUST(cudaMemsetAsync(memory, 0xff, BYTES, stream));
    expect_right_in_graph(&e);
    copy_floats(stream, &first, memory, 1);
    EXPECT(isnan(first), "the graph leaves the program's workspace alone");

    MUST(cublasSetWorkspace(handle, memory, 1024));
    expect_right_in_graph(&e);
    MUST(cudaFree(memory));
    example_destroy(&e);
}

/* Six calls on blocks, rows and columns of one matrix whose C overlaps an operand, and five whose C
 * does not. Only what became of them is checked. */
static void overlaps(void) {
    enum { DIM = 16, HALF = DIM / 2, RIGHT = HALF * DIM };
    const float one = 1, zero = 0;
    const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
    float *x = NULL;
    MUST(cudaMalloc((void **)&x, sizeof *x * DIM * DIM));
    MUST(cudaMemsetAsync(x, 0, sizeof *x * DIM * DIM, stream));
#define SUCCEEDS(call) EXPECT((call) == CUBLAS_STATUS_SUCCESS, #call)
#define BLOCKS(transa, k, a, b, c)                                                                 \
    SUCCEEDS(cublasSgemm(handle, transa, N, HALF, HALF, k, &one, x + (a), DIM, x + (b), DIM,       \
                         &zero, x + (c), DIM))
#define VECTORS(from, to, step)                                                                    \
    SUCCEEDS(cublasSgemv(handle, N, HALF, HALF, &one, x, DIM, x + (from), 1, &zero, x + (to), step))
#define COLUMNS(c, stride)                                                                         \
    SUCCEEDS(cublasSgemmStridedBatched(handle, N, N, 2, 1, 1, &one, x, DIM, DIM, x + RIGHT, DIM,   \
                                       0, &zero, x + (c), DIM, stride, 3))
    BLOCKS(N, HALF, 0, RIGHT, 0);
    BLOCKS(N, HALF, 0, RIGHT, RIGHT + HALF - 1);
    BLOCKS(T, HALF + 1, 0, RIGHT, HALF);
    VECTORS(RIGHT, HALF - 1, -DIM);
    VECTORS(RIGHT, RIGHT + 1, 1);
    COLUMNS(4 * DIM + 1, -DIM);

    BLOCKS(N, HALF, 0, RIGHT, HALF);
    BLOCKS(N, HALF + 1, 0, RIGHT, HALF);
    BLOCKS(N, HALF, HALF, RIGHT, RIGHT + HALF);
    VECTORS(RIGHT, HALF, -DIM);
    COLUMNS(2, DIM);
    MUST(cudaFree(x));
}

/* The handle that the program destroys is older than the reset. */
static void reset(void) {
    const example e = example_for_split();
    expect_right(&e, plain);
    example_destroy(&e);
    MUST(cudaStreamDestroy(stream));
    MUST(cudaDeviceReset());
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

/* Two calls, of which only the second has room for a workspace. */
static void full_gpu(void) {
    const example e = example_for_split();
    const gpu_filler filled = fill_gpu();
    const cublasStatus_t status = pair_multiply_by_cublas(&e.pair, handle, plain);
    printf("with the GPU full: %s\n", cublasGetStatusString(status));
    EXPECT(status == CUBLAS_STATUS_SUCCESS ? was_computed(&e, stream) : !has_begun(&e, stream),
           "the right result, or a status");
    free_filler(&filled);
    expect_right(&e, plain);
    example_destroy(&e);
}

/* For the emulator, which can be made to refuse. The handle must get over each failure. */
static void refusals(void) {
    const example fresh = example_of((problem){{9, 8, 7}, .alpha = 1}),
                  added = example_of((problem){{9, 8, 7}, .alpha = 1, .beta = 1});
    setenv("CPU_GPU_MACHINE", "no-room-for-code", 1);
    expect_right(&added, plain);
    unsetenv("CPU_GPU_MACHINE");

    setenv("CPU_GPU_REFUSES", "1", 1);
    expect_right(&fresh, plain);
    expect_right(&added, plain);
    unsetenv("CPU_GPU_REFUSES");
    expect_right(&added, plain);

    /* The split takes a batch one product at a time, and each in three launches. */
    const problem two = {
        {500, 250, 900}, .alpha = 1, .beta = 1, .routine = ROUTINE_BATCHED, .batch = 2};
    const example spoilt = example_of(two);
    setenv("CPU_GPU_REFUSES", "4", 1);
    EXPECT(pair_multiply_by_cublas(&spoilt.pair, handle, plain) == CUBLAS_STATUS_EXECUTION_FAILED,
           "a C that is partly written");
    unsetenv("CPU_GPU_REFUSES");
    example_destroy(&spoilt);
    example_destroy(&fresh);
    example_destroy(&added);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"forms", every_form},
                     {"pedantic", every_form_pedantic},
                     {"settings", settings},
                     {"statuses", statuses},
                     {"streams", two_streams},
                     {"graphs", graphs},
                     {"full", full_gpu},
                     {"refusals", refusals},
                     {"overlaps", overlaps},
                     {"reset", reset},
                     {"arrays", arrays_of_pointers}};
    MUST(cublasCreate(&handle));
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cublasSetStream(handle, stream));
    for (int i = 0; i < COUNT_OF(scenarios) && argc == 2; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) scenarios[i].run();
    MUST(cublasDestroy(handle));
    MUST(cudaStreamDestroy(stream));
    return conclude();
}
