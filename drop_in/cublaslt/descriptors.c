/* Every attribute is read. One that this file does not understand must be as in a new descriptor,
 * so a call that uses something from a later cuBLASLt is passed. */
#include "cublaslt/descriptors.h"

#include "core/settings.h"

#define OF_MATMUL(name) CUBLASLT_MATMUL_DESC_##name
#define OF_LAYOUT(name) CUBLASLT_MATRIX_LAYOUT_##name
#define BIT(number) (UINT64_C(1) << (number))

enum { UNDERSTOOD_END = OF_MATMUL(BIAS_DATA_TYPE) + 1 };

static const uint64_t UNDERSTOOD_OF_MATMUL =
    BIT(OF_MATMUL(COMPUTE_TYPE)) | BIT(OF_MATMUL(POINTER_MODE)) | BIT(OF_MATMUL(TRANSA)) |
    BIT(OF_MATMUL(TRANSB)) | BIT(OF_MATMUL(EPILOGUE)) | BIT(OF_MATMUL(BIAS_POINTER)) |
    BIT(OF_MATMUL(BIAS_BATCH_STRIDE)) | BIT(OF_MATMUL(SM_COUNT_TARGET)) |
    BIT(OF_MATMUL(BIAS_DATA_TYPE));
static const uint64_t UNDERSTOOD_OF_LAYOUT =
    BIT(OF_LAYOUT(TYPE)) | BIT(OF_LAYOUT(ORDER)) | BIT(OF_LAYOUT(ROWS)) | BIT(OF_LAYOUT(COLS)) |
    BIT(OF_LAYOUT(LD)) | BIT(OF_LAYOUT(BATCH_COUNT)) | BIT(OF_LAYOUT(STRIDED_BATCH_OFFSET));

typedef struct attributes {
    int64_t at[UNDERSTOOD_END]; /* by number. The shorter ones have no sign here */
    bool has_other;
} attributes;

static void note(attributes *found, const struct attribute *one, uint64_t value, bool was_read,
                 uint64_t understood) {
    if (was_read && one->number < UNDERSTOOD_END && understood & BIT(one->number))
        found->at[one->number] = (int64_t)value;
    else if (!was_read || value != one->initial)
        found->has_other = true;
}

#define READ_ATTRIBUTES(found, list, get, descriptor, understood)                                  \
    (found).has_other = (list).count == 0;                                                         \
    for (const struct attribute *one = (list).at; one < (list).at + (list).count; one++) {         \
        uint64_t value = 0;                                                                        \
        size_t bytes = 0;                                                                          \
        const cublasStatus_t status = get(descriptor, one->number, &value, one->bytes, &bytes);    \
        note(&(found), one, value, status == CUBLAS_STATUS_SUCCESS, understood);                   \
    }

/* A matrix after its transpose. */
typedef struct layout {
    int64_t rows, cols, ld, batch, stride;
    bool by_rows; /* it is the transpose of a column-major matrix */
    bool is_fp32, has_other;
} layout;

static layout read_layout(const lt_library *lt, cublasLtMatrixLayout_t descriptor, int64_t op) {
    attributes found = {0};
    READ_ATTRIBUTES(found, lt->of_layout, lt->cublasLtMatrixLayoutGetAttribute, descriptor,
                    UNDERSTOOD_OF_LAYOUT)
    const int64_t *at = found.at, order = at[OF_LAYOUT(ORDER)];
    const bool transposes = op != CUBLAS_OP_N;
    return (layout){at[transposes ? OF_LAYOUT(COLS) : OF_LAYOUT(ROWS)],
                    at[transposes ? OF_LAYOUT(ROWS) : OF_LAYOUT(COLS)],
                    at[OF_LAYOUT(LD)],
                    (int32_t)at[OF_LAYOUT(BATCH_COUNT)],
                    at[OF_LAYOUT(STRIDED_BATCH_OFFSET)],
                    transposes != (order == CUBLASLT_ORDER_ROW),
                    at[OF_LAYOUT(TYPE)] == CUDA_R_32F,
                    found.has_other || order > CUBLASLT_ORDER_ROW};
}

/* A row-major D is the column-major product of the transposes, B^T A^T. */
static product product_of(const matmul *given, const layout x[MATRICES]) {
    const layout *d = &x[MATRIX_D];
    const int left = d->by_rows ? MATRIX_B : MATRIX_A, right = d->by_rows ? MATRIX_A : MATRIX_B;
    return (product){
        .transa = x[left].by_rows != d->by_rows ? RUNGS_OP_T : RUNGS_OP_N,
        .transb = x[right].by_rows != d->by_rows ? RUNGS_OP_T : RUNGS_OP_N,
        .m = d->by_rows ? d->cols : d->rows,
        .n = d->by_rows ? d->rows : d->cols,
        .k = x[MATRIX_A].cols,
        .alpha = given->alpha,
        .a = given->matrices[left],
        .lda = x[left].ld,
        .b = given->matrices[right],
        .ldb = x[right].ld,
        .beta = given->beta,
        .c = (void *)given->matrices[MATRIX_D],
        .ldc = d->ld,
        .batch = d->batch,
        .stride_a = x[left].stride,
        .stride_b = x[right].stride,
        .stride_c = d->stride,
        .epilogue = {given->matrices[MATRIX_C], x[MATRIX_C].ld, x[MATRIX_C].stride},
    };
}

static bool sizes_agree(const layout x[MATRICES]) {
    const layout *a = &x[MATRIX_A], *b = &x[MATRIX_B], *c = &x[MATRIX_C], *d = &x[MATRIX_D];
    return a->rows == d->rows && b->cols == d->cols && a->cols == b->rows && c->rows == d->rows &&
           c->cols == d->cols;
}

/* cuBLASLt refuses that even when beta is 0. */
static bool is_in_place_with_two_layouts(const matmul *given, const layout x[MATRICES]) {
    return given->matrices[MATRIX_C] == given->matrices[MATRIX_D] &&
           (x[MATRIX_C].ld != x[MATRIX_D].ld || x[MATRIX_C].stride != x[MATRIX_D].stride);
}

/* librungs checks only what it reads, and takes more than cuBLASLt does. */
static bool is_usual(const layout *x, const layout *d) {
    return !x->has_other && x->batch == d->batch && x->stride >= 0 && x->rows <= INT32_MAX &&
           x->cols <= INT32_MAX && x->ld <= INT32_MAX && x->ld >= (x->by_rows ? x->cols : x->rows);
}

static dispatch_result read_epilogue(const int64_t *at, const layout *d, rungs_epilogue *epilogue) {
    const int64_t kind = at[OF_MATMUL(EPILOGUE)], activation = kind & ~CUBLASLT_EPILOGUE_BIAS;
    const int32_t bias_type = (int32_t)at[OF_MATMUL(BIAS_DATA_TYPE)];
    if (bias_type != -1 && bias_type != CUDA_R_32F) return OTHER_EPILOGUE;
    const bool has_bias = kind & CUBLASLT_EPILOGUE_BIAS;
    if (activation == CUBLASLT_EPILOGUE_RELU)
        epilogue->activation = RUNGS_ACTIVATION_RELU;
    else if (activation == CUBLASLT_EPILOGUE_GELU)
        epilogue->activation = RUNGS_ACTIVATION_GELU;
    else if (kind != CUBLASLT_EPILOGUE_BIAS && kind != CUBLASLT_EPILOGUE_DEFAULT)
        return OTHER_EPILOGUE;
    if (has_bias && d->by_rows) return OTHER_EPILOGUE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    epilogue->bias = (const float *)at[OF_MATMUL(BIAS_POINTER)];
    epilogue->stride_bias = at[OF_MATMUL(BIAS_BATCH_STRIDE)];
    /* cuBLASLt refuses even a bias that it would not read. */
    return has_bias == (epilogue->bias != NULL) && epilogue->stride_bias >= 0 ? TAKEN
                                                                              : BAD_ARGUMENT;
}

static dispatch_result check_settings(const int64_t *at) {
    const int64_t compute_type = at[OF_MATMUL(COMPUTE_TYPE)];
    const bool is_tf32 = compute_type == CUBLAS_COMPUTE_32F_FAST_TF32;
    if (compute_type != CUBLAS_COMPUTE_32F && !is_tf32) return OTHER_MATH;
    if (may_use_tf32(is_tf32)) return ALLOWS_TF32;
    if (at[OF_MATMUL(POINTER_MODE)] != CUBLASLT_POINTER_MODE_HOST) return SCALARS_ON_DEVICE;
    if (at[OF_MATMUL(SM_COUNT_TARGET)] != 0) return SM_COUNT_TARGET;
    return at[OF_MATMUL(TRANSA)] <= CUBLAS_OP_C && at[OF_MATMUL(TRANSB)] <= CUBLAS_OP_C
               ? TAKEN
               : BAD_ARGUMENT;
}

dispatch_result read_descriptors(const lt_library *lt, const matmul *given, product *call) {
    *call = (product){RUNGS_OP_N, RUNGS_OP_N};
    if (given->descriptor == NULL) return BAD_ARGUMENT;
    attributes found = {0};
    READ_ATTRIBUTES(found, lt->of_matmul, lt->cublasLtMatmulDescGetAttribute, given->descriptor,
                    UNDERSTOOD_OF_MATMUL)
    const int64_t ops[MATRICES] = {found.at[OF_MATMUL(TRANSA)], found.at[OF_MATMUL(TRANSB)]};
    layout x[MATRICES];
    for (int i = 0; i < MATRICES; i++) {
        if (given->layouts[i] == NULL) return BAD_ARGUMENT;
        x[i] = read_layout(lt, given->layouts[i], ops[i]);
    }
    if (!sizes_agree(x) || is_in_place_with_two_layouts(given, x)) return BAD_ARGUMENT;
    *call = product_of(given, x);

    bool has_other = found.has_other || x[MATRIX_C].by_rows != x[MATRIX_D].by_rows;
    for (int i = 0; i < MATRICES; i++) {
        call->has_other_type |= !x[i].is_fp32;
        has_other |= !is_usual(&x[i], &x[MATRIX_D]);
    }
    if (call->has_other_type) return NOT_FP32;
    if (lt->of_matmul.count == 0) return OTHER_ATTRIBUTE;
    dispatch_result result = check_settings(found.at);
    if (result == TAKEN) result = read_epilogue(found.at, &x[MATRIX_D], &call->epilogue);
    return result == TAKEN && has_other ? OTHER_ATTRIBUTE : result;
}
