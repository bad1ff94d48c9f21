/* A program of cuBLASLt's, for products.py to run with the drop-in. Usage: lt_client SCENARIO
 * [SEED] */
#include <math.h>
#include <stdlib.h>

#include "example.h"
#include "expect.h"
#include "lt_call.h"
#include "pair_epilogue.h"

static cublasLtHandle_t handle;
static cudaStream_t stream;
static char *workspace;
static uint64_t state = 1;

#define ANY(...)                                                                                   \
    (const int[]){__VA_ARGS__}[random_below(&state, COUNT_OF(((const int[]){__VA_ARGS__})))]

static const int32_t LT_EPILOGUES[EPILOGUES] = {0,
                                                CUBLASLT_EPILOGUE_DEFAULT,
                                                CUBLASLT_EPILOGUE_RELU,
                                                CUBLASLT_EPILOGUE_GELU,
                                                CUBLASLT_EPILOGUE_BIAS,
                                                CUBLASLT_EPILOGUE_RELU_BIAS,
                                                CUBLASLT_EPILOGUE_GELU_BIAS};

/* With `transposes`, the layout is of the transpose, which lies in the other order. */
static lt_matrix describe(const product_pair *pair, matrix_role role, bool by_rows,
                          bool transposes) {
    const host_matrix *x = &pair->host[role];
    return (lt_matrix){pair->device[role],
                       transposes ? x->cols : x->rows,
                       transposes ? x->rows : x->cols,
                       x->ld,
                       x->stride,
                       x->count,
                       by_rows != transposes};
}

/* A and B are each described in either order, whatever D's is. */
static lt_call call_of(const product_pair *pair, const pair_epilogue *e, epilogue_kind kind) {
    const problem *p = &pair->problem;
    const int transa = ANY(CUBLAS_OP_N, CUBLAS_OP_T), transb = ANY(CUBLAS_OP_N, CUBLAS_OP_T);
    return (lt_call){{describe(pair, MATRIX_A, p->row_major != p->transa, transa),
                      describe(pair, MATRIX_B, p->row_major != p->transb, transb),
                      describe(pair, MATRIX_C, p->row_major, false),
                      describe(&e->output, MATRIX_C, p->row_major, false)},
                     transa,
                     transb,
                     LT_EPILOGUES[kind],
                     {p->alpha, p->beta},
                     e->given.bias,
                     e->given.stride_bias,
                     ANY(NO_ALGORITHM, FROM_HEURISTIC),
                     workspace,
                     LT_WORKSPACE_BYTES};
}

/* 96 calls. cuBLASLt has a bias only for a column-major D. */
static void every_form(void) {
    for (int i = 0; i < 96; i++) {
        problem p =
            exact_column_major(i % 4 ? random_problem(&state, 40) : random_batched(&state, 20, 4));
        const epilogue_kind kind = EPILOGUE_DEFAULT + i / 4 % 8 % 6;
        p.row_major = !has_bias(kind) && ANY(false, true);
        const example x = example_of(p);
        const pair_epilogue e =
            epilogue_create(&x.pair, kind, (placement)random_below(&state, PLACEMENTS));
        const lt_call call = call_of(&x.pair, &e, kind);
        const message about = message_of("call %d, %s", i, problem_flags(&p).text);
        EXPECT(lt_multiply(handle, &call, stream) == CUBLAS_STATUS_SUCCESS, about.text);
        EXPECT(epilogue_holds(&x.pair, &e, stream, &x.answer), about.text);
        epilogue_destroy(&e);
        example_destroy(&x);
    }
}

/* Two calls that need a workspace: a captured one, and one on a handle of cuBLAS's. */
static void large(void) {
    const example x = example_for_split();
    const pair_epilogue e = epilogue_create(&x.pair, EPILOGUE_RELU_BIAS, APART);
    const lt_call call = call_of(&x.pair, &e, EPILOGUE_RELU_BIAS);
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(lt_multiply(handle, &call, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&ready, graph, 0));
    MUST(cudaGraphLaunch(ready, stream));
    EXPECT(epilogue_holds(&x.pair, &e, stream, &x.answer), "in a graph");
    MUST(cudaGraphExecDestroy(ready));
    MUST(cudaGraphDestroy(graph));

    cublasHandle_t of_cublas = NULL;
    MUST(cublasCreate(&of_cublas));
    pair_upload(&e.output);
    MUST(lt_multiply((cublasLtHandle_t)of_cublas, &call, stream));
    EXPECT(epilogue_holds(&x.pair, &e, stream, &x.answer), "on a handle of cuBLAS's");
    MUST(cublasDestroy(of_cublas));
    epilogue_destroy(&e);
    example_destroy(&x);
}

/* One allocation has a region for each matrix, and one for the bias. The matrices start in the
 * middle of theirs, so that no spoilt call strays outside. */
enum { REGION = 4096, FLOATS = (LT_MATRICES + 1) * REGION, STRIDE = 512 };

static lt_call valid_call(float *memory) {
    const int m = ANY(1, 2, 3, 4, 8), n = ANY(1, 2, 3, 4, 8), k = ANY(1, 2, 4, 8, 32),
              batch = ANY(1, 1, 2);
    lt_call call = {.transa = ANY(0, 1),
                    .transb = ANY(0, 1),
                    .epilogue = LT_EPILOGUES[ANY(1, 1, 2, 4, 5)],
                    .scalars = {(float)ANY(1, 2), (float)ANY(0, 1, -2)},
                    .bias = memory + FLOATS - REGION / 2,
                    .stride_bias = ANY(0, 16),
                    .algorithm = ANY(NO_ALGORITHM, FROM_HEURISTIC),
                    .workspace = workspace,
                    .workspace_bytes = LT_WORKSPACE_BYTES};
    const int rows[] = {call.transa ? k : m, call.transb ? n : k, m, m},
              cols[] = {call.transa ? m : k, call.transb ? k : n, n, n};
    for (int i = 0; i < LT_MATRICES; i++) {
        const int order = i < LT_C && ANY(0, 0, 1);
        call.at[i] = (lt_matrix){memory + (int64_t)i * REGION + REGION / 2,
                                 rows[i],
                                 cols[i],
                                 (order ? cols[i] : rows[i]) + ANY(0, 0, 1, 4),
                                 STRIDE,
                                 batch,
                                 order};
    }
    if (!(call.epilogue & CUBLASLT_EPILOGUE_BIAS)) call.bias = NULL;
    if (ANY(false, true)) call.at[LT_C] = call.at[LT_D];
    return call;
}

static struct lt_setting odd_setting(const float *one_on_device) {
    const struct lt_setting settings[] = {
        {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4, CUBLAS_COMPUTE_32F_FAST_TF32},
        {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4, CUBLAS_COMPUTE_32F_PEDANTIC},
        {CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4, CUDA_R_16F},
        {CUBLASLT_MATMUL_DESC_TRANSC, 4, CUBLAS_OP_T},
        {CUBLASLT_MATMUL_DESC_FILL_MODE, 4, CUBLAS_FILL_MODE_LOWER},
        {CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 4, 1},
        {CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, 8, (intptr_t)one_on_device},
        {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4, CUDA_R_32F},
        {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4, CUDA_R_16F},
        {57, 4, 1}, /* which only the emulated cuBLASLt has */
    };
    return settings[random_below(&state, COUNT_OF(settings))];
}

/* Nothing here makes the result undefined. */
static int spoil(lt_call *call, const float *scalars_on_device) {
    const int which = random_below(&state, LT_MATRICES), how = random_below(&state, 20);
    lt_matrix *x = &call->at[which], *c = &call->at[LT_C], *d = &call->at[LT_D];
    const bool is_in_place = c->data == d->data;
    switch (how) {
    case 0: x->rows += ANY(-1, 1); break;
    case 1: x->ld = ANY(0, (int)x->ld - 1, (int)x->ld + 1); break;
    case 2: x->order = ANY(!x->order, CUBLASLT_ORDER_COL32); break;
    case 3: x->batch = ANY(0, 1, 3); break;
    case 4: x->type = ANY(CUDA_R_8I, CUDA_R_32I); break;
    case 5: x->has_no_layout = true; break;
    case 6: x->stride = which == LT_D ? ANY(STRIDE + 4, -STRIDE) : ANY(0, 3, -STRIDE); break;
    case 7:
        x->data += is_in_place && which >= LT_C ? 0 : ANY(1, 2),
            call->algorithm = ANY(NO_ALGORITHM, FROM_HEURISTIC, WITHOUT_ALIGNMENTS);
        break;
    case 8: c->order = d->order = CUBLASLT_ORDER_ROW, c->ld = d->ld = 8; break;
    case 9: *(which % 2 ? &call->transa : &call->transb) = ANY(CUBLAS_OP_C, CUBLAS_OP_CONJG); break;
    case 10: call->epilogue = ANY(0, 3, 34, 64); break;
    case 11: call->bias = ANY(false, true) ? NULL : scalars_on_device + 1; break;
    case 12: call->stride_bias = ANY(-16, 1, 3); break;
    case 13: call->algorithm = ALL_ONES; break;
    case 14: call->workspace += ANY(0, 4, 16), call->workspace_bytes = ANY(0, 4096); break;
    case 15: call->workspace = NULL, call->workspace_bytes = ANY(0, 4096); break;
    case 16: call->device_scalars = scalars_on_device; break;
    case 17: call->scalars[0] = 0; break;
    case 18: c->data = NULL, call->scalars[1] = 0; break;
    default: call->setting = odd_setting(scalars_on_device); break;
    }
    return how;
}

/* Prints the status and the result of seeded calls, which are all odd or wrong in some way. */
static void statuses(void) {
    static float given[FLOATS], after[FLOATS];
    float *memory = NULL;
    for (int i = 0; i < FLOATS; i++) given[i] = i < 2 ? 1 : draw_integer(&state);
    MUST(cudaMalloc((void **)&memory, sizeof given));
    for (int i = 0; i < 2000; i++) {
        lt_call call = valid_call(memory);
        const int how = spoil(&call, memory);
        copy_floats(stream, memory, given, FLOATS);
        const cublasStatus_t status = lt_multiply(handle, &call, stream);
        copy_floats(stream, after, memory, FLOATS);
        double digest = 0;
        for (int j = 0; j < FLOATS; j++) digest += (j + 1.0) * (after[j] - given[j]);
        EXPECT(status == CUBLAS_STATUS_SUCCESS || digest == 0, "a refused call writes nothing");
        const lt_matrix *d = &call.at[LT_D];
        printf(
            "call %d, spoilt in way %d, %dx%d x %d, epilogue %d, algorithm %d: status %d, %.0f\n",
            i, how, (int)d->rows, (int)d->cols, d->batch, call.epilogue, call.algorithm, status,
            digest);
    }
    MUST(cudaFree(memory));
}

/* Four calls whose D overlaps one input each. Only what became of them is checked. */
static void overlaps(void) {
    float *memory = NULL;
    MUST(cudaMalloc((void **)&memory, FLOATS * sizeof *memory));
    MUST(cudaMemsetAsync(memory, 0, FLOATS * sizeof *memory, stream));
    for (int i = 0; i < LT_MATRICES; i++) {
        lt_call call = {.epilogue = CUBLASLT_EPILOGUE_BIAS, .scalars = {1, 1}, .bias = memory};
        for (int j = 0; j < LT_MATRICES; j++)
            call.at[j] = (lt_matrix){memory + (j + INT64_C(1)) * REGION, 8, 8, 8, 0, 1};
        if (i < LT_D) call.at[i].data = call.at[LT_D].data + 60;
        if (i == LT_D) call.bias = call.at[LT_D].data - 4;
        EXPECT(lt_multiply(handle, &call, stream) == CUBLAS_STATUS_SUCCESS, "an overlap");
    }
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaFree(memory));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"forms", every_form}, {"large", large}, {"statuses", statuses}, {"overlaps", overlaps}};
    if (argc > 2) state = strtoull(argv[2], NULL, 10);
    MUST(cublasLtCreate(&handle));
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaMalloc((void **)&workspace, LT_WORKSPACE_BYTES));
    for (int i = 0; i < COUNT_OF(scenarios) && argc >= 2; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) scenarios[i].run();
    MUST(cublasLtDestroy(handle));
    MUST(cudaFree(workspace));
    MUST(cudaStreamDestroy(stream));
    return conclude();
}
