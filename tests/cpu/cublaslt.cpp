// The part of cuBLASLt that the harness and the drop-in use, as a host loop. It has one algorithm.
// Like a later release, it has an attribute that the drop-in has never heard of.
#include <cublasLt.h>
#include <cuda_runtime.h>
#include <map>

namespace {

constexpr int NEGATES_D = 57;
constexpr uint64_t ALGORITHM = 0x5eed, ALIGNMENT = 4;

struct Attribute {
    size_t bytes;
    int64_t value;
};
using Attributes = std::map<int, Attribute>;

template <typename Opaque>
Attributes &attributes_of(Opaque *descriptor) {
    return *(Attributes *)descriptor;
}

template <typename Opaque>
cublasStatus_t create(Opaque **descriptor, Attributes initial) {
    *descriptor = (Opaque *)new Attributes(std::move(initial));
    return CUBLAS_STATUS_SUCCESS;
}

template <typename Opaque>
cublasStatus_t destroy(Opaque *descriptor) {
    delete &attributes_of(descriptor);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set(Attributes &all, int number, const void *from, size_t bytes) {
    if (all.count(number) == 0 || all[number].bytes != bytes) return CUBLAS_STATUS_INVALID_VALUE;
    all[number].value = bytes == 8 ? *(const int64_t *)from : *(const int32_t *)from;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t get(Attributes &all, int number, void *to, size_t bytes, size_t *written) {
    if (all.count(number) == 0 || (bytes != 0 && all[number].bytes != bytes))
        return CUBLAS_STATUS_INVALID_VALUE;
    if (bytes != 0) memcpy(to, &all[number].value, bytes);
    *written = all[number].bytes;
    return CUBLAS_STATUS_SUCCESS;
}

#define OF_MATMUL(name) attributes_of(descriptor).at(CUBLASLT_MATMUL_DESC_##name).value
#define OF_LAYOUT(name) attributes_of(layout).at(CUBLASLT_MATRIX_LAYOUT_##name).value

// After its transpose.
struct Matrices {
    float *data;
    int64_t rows, cols, row_step, col_step, count, stride;
    bool is_valid, is_fp32, is_row_major;

    Matrices(const void *first, cublasLtMatrixLayout_t layout, int64_t op = CUBLAS_OP_N)
        : data((float *)first), rows(OF_LAYOUT(ROWS)), cols(OF_LAYOUT(COLS)), row_step(1),
          col_step(OF_LAYOUT(LD)), count(OF_LAYOUT(BATCH_COUNT)),
          stride(OF_LAYOUT(STRIDED_BATCH_OFFSET)), is_fp32(OF_LAYOUT(TYPE) == CUDA_R_32F),
          is_row_major(OF_LAYOUT(ORDER) == CUBLASLT_ORDER_ROW) {
        is_valid = OF_LAYOUT(ORDER) <= CUBLASLT_ORDER_ROW && op <= CUBLAS_OP_C &&
                   col_step >= (is_row_major ? cols : rows);
        if (is_row_major) std::swap(row_step, col_step);
        if (op != CUBLAS_OP_N) std::swap(row_step, col_step), std::swap(rows, cols);
    }

    float &at(int64_t nth, int64_t row, int64_t col) const {
        return data[nth * stride + row * row_step + col * col_step];
    }
};

cublasStatus_t check(cublasLtMatmulDesc_t descriptor, const Matrices &a, const Matrices &b,
                     const Matrices &c, const Matrices &d) {
    for (const Matrices *x : {&a, &b, &c, &d}) {
        if (!x->is_valid || x->count != d.count) return CUBLAS_STATUS_INVALID_VALUE;
        if (!x->is_fp32) return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (a.rows != d.rows || b.cols != d.cols || a.cols != b.rows || c.rows != d.rows ||
        c.cols != d.cols)
        return CUBLAS_STATUS_INVALID_VALUE;
    const int64_t epilogue = OF_MATMUL(EPILOGUE), activation = epilogue & ~CUBLASLT_EPILOGUE_BIAS;
    const bool is_known = epilogue == CUBLASLT_EPILOGUE_BIAS ||
                          activation == CUBLASLT_EPILOGUE_RELU ||
                          activation == CUBLASLT_EPILOGUE_GELU;
    const bool is_supported =
        (epilogue == CUBLASLT_EPILOGUE_DEFAULT ||
         (is_known && !(d.is_row_major && epilogue & CUBLASLT_EPILOGUE_BIAS))) &&
        c.is_row_major == d.is_row_major && OF_MATMUL(TRANSC) == CUBLAS_OP_N &&
        OF_MATMUL(SCALE_TYPE) == CUDA_R_32F && OF_MATMUL(D_SCALE_POINTER) == 0 &&
        OF_MATMUL(BIAS_DATA_TYPE) <= CUDA_R_32F;
    return is_supported ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

float activate(int64_t epilogue, float x) {
    if (epilogue & CUBLASLT_EPILOGUE_RELU) return x < 0 ? 0 : x;
    if (!(epilogue & CUBLASLT_EPILOGUE_GELU)) return x;
    return float(x / 2.0 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))));
}

} // namespace

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t /*workspaceSizeInBytes*/,
                              cudaStream_t stream) {
    cublasLtMatmulDesc_t descriptor = computeDesc;
    if (lightHandle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!descriptor || !Adesc || !Bdesc || !Cdesc || !Ddesc || !alpha || !beta || !A || !B || !C ||
        !D)
        return CUBLAS_STATUS_INVALID_VALUE;
    const Matrices a(A, Adesc, OF_MATMUL(TRANSA)), b(B, Bdesc, OF_MATMUL(TRANSB)), c(C, Cdesc),
        d(D, Ddesc);
    const cublasStatus_t status = check(descriptor, a, b, c, d);
    if (status != CUBLAS_STATUS_SUCCESS) return status;
    if (C == D && c.col_step != d.col_step) return CUBLAS_STATUS_INVALID_VALUE;
    const int64_t epilogue = OF_MATMUL(EPILOGUE), bias_stride = OF_MATMUL(BIAS_BATCH_STRIDE);
    const auto *bias = (const float *)OF_MATMUL(BIAS_POINTER); // NOLINT(performance-no-int-to-ptr)
    const bool has_bias = epilogue & CUBLASLT_EPILOGUE_BIAS;
    if (has_bias != (bias != nullptr) || (algo && algo->data[0] != ALGORITHM) ||
        (uintptr_t)workspace % 256 != 0)
        return CUBLAS_STATUS_INVALID_VALUE;

    const float sign = attributes_of(descriptor).at(NEGATES_D).value != 0 ? -1 : 1;
    cpu::enqueue(stream, [=, of_product = *(const float *)alpha, of_c = *(const float *)beta] {
        for (int64_t i = 0; i < d.count * d.rows * d.cols; i++) {
            const int64_t nth = i / (d.rows * d.cols), row = i % d.rows, col = i / d.rows % d.cols;
            float sum = 0;
            for (int64_t q = 0; q < a.cols && of_product != 0; q++)
                sum += a.at(nth, row, q) * b.at(nth, q, col);
            sum = of_product * sum + (of_c != 0 ? of_c * c.at(nth, row, col) : 0);
            d.at(nth, row, col) =
                sign * activate(epilogue, has_bias ? sum + bias[nth * bias_stride + row] : sum);
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t /*lightHandle*/,
                                       cublasLtMatmulDesc_t operationDesc,
                                       cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                       cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                       const cublasLtMatmulAlgo_t *algo,
                                       cublasLtMatmulHeuristicResult_t *result) {
    cublasLtMatmulDesc_t descriptor = operationDesc;
    if (!descriptor || !Adesc || !Bdesc || !Cdesc || !Ddesc || algo->data[0] != ALGORITHM)
        return CUBLAS_STATUS_INVALID_VALUE;
    *result = {*algo};
    return check(descriptor, {nullptr, Adesc, OF_MATMUL(TRANSA)},
                 {nullptr, Bdesc, OF_MATMUL(TRANSB)}, {nullptr, Cdesc}, {nullptr, Ddesc});
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t /*preference*/, int /*requestedAlgoCount*/,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount) {
    const cublasLtMatmulAlgo_t only = {{ALGORITHM}};
    const cublasStatus_t status = cublasLtMatmulAlgoCheck(
        lightHandle, operationDesc, Adesc, Bdesc, Cdesc, Ddesc, &only, heuristicResultsArray);
    *returnAlgoCount = status == CUBLAS_STATUS_SUCCESS;
    return status;
}

cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t * /*algo*/,
                                                 cublasLtMatmulAlgoCapAttributes_t /*attr*/,
                                                 void *buf, size_t sizeInBytes,
                                                 size_t *sizeWritten) {
    memcpy(buf, &ALIGNMENT, *sizeWritten = sizeInBytes);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *matmulDesc,
                                        cublasComputeType_t computeType, cudaDataType_t scaleType) {
    return create(matmulDesc, {{CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, {4, computeType}},
                               {CUBLASLT_MATMUL_DESC_SCALE_TYPE, {4, scaleType}},
                               {CUBLASLT_MATMUL_DESC_POINTER_MODE, {4}},
                               {CUBLASLT_MATMUL_DESC_TRANSA, {4}},
                               {CUBLASLT_MATMUL_DESC_TRANSB, {4}},
                               {CUBLASLT_MATMUL_DESC_TRANSC, {4}},
                               {CUBLASLT_MATMUL_DESC_EPILOGUE, {4, CUBLASLT_EPILOGUE_DEFAULT}},
                               {CUBLASLT_MATMUL_DESC_BIAS_POINTER, {8}},
                               {CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, {8}},
                               {CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, {4}},
                               {CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, {8}},
                               {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, {4, -1}},
                               {NEGATES_D, {4}}});
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *matLayout, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld) {
    return create(matLayout, {{CUBLASLT_MATRIX_LAYOUT_TYPE, {4, type}},
                              {CUBLASLT_MATRIX_LAYOUT_ORDER, {4}},
                              {CUBLASLT_MATRIX_LAYOUT_ROWS, {8, (int64_t)rows}},
                              {CUBLASLT_MATRIX_LAYOUT_COLS, {8, (int64_t)cols}},
                              {CUBLASLT_MATRIX_LAYOUT_LD, {8, ld}},
                              {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, {4, 1}},
                              {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, {8}}});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *pref) {
    Attributes all = {{CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, {8}}};
    for (int i = 0; i < 4; i++) all[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i] = {4};
    return create(pref, all);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_ACCESS(Kind, name, Number)                                                          \
    cublasStatus_t cublasLt##Kind##Destroy(cublasLt##Kind##_t name) {                              \
        return destroy(name);                                                                      \
    }                                                                                              \
    cublasStatus_t cublasLt##Kind##SetAttribute(cublasLt##Kind##_t name, Number attr,              \
                                                const void *buf, size_t sizeInBytes) {             \
        return set(attributes_of(name), attr, buf, sizeInBytes);                                   \
    }                                                                                              \
    __attribute__((no_sanitize("enum"))) cublasStatus_t cublasLt##Kind##GetAttribute(              \
        cublasLt##Kind##_t name, Number attr, void *buf, size_t sizeInBytes,                       \
        size_t *sizeWritten) {                                                                     \
        return get(attributes_of(name), attr, buf, sizeInBytes, sizeWritten);                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
DEFINE_ACCESS(MatmulDesc, matmulDesc, cublasLtMatmulDescAttributes_t)
DEFINE_ACCESS(MatrixLayout, matLayout, cublasLtMatrixLayoutAttribute_t)
DEFINE_ACCESS(MatmulPreference, pref, cublasLtMatmulPreferenceAttributes_t)

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle) {
    *lightHandle = (cublasLtHandle_t) new char;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
    delete (char *)lightHandle;
    return CUBLAS_STATUS_SUCCESS;
}
