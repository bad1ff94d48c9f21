/* The epilogues of cublasLtMatmul that the harness runs. With any, D is apart from C. */
#pragma once
#include "core/common.h"
#include "rungs.h"

typedef enum epilogue_kind {
    EPILOGUE_NONE, /* the product is cublasSgemm's, or its batched form's */
    EPILOGUE_DEFAULT,
    EPILOGUE_RELU,
    EPILOGUE_GELU,
    EPILOGUE_BIAS,
    EPILOGUE_RELU_BIAS,
    EPILOGUE_GELU_BIAS,
    EPILOGUES
} epilogue_kind;
extern const char *const epilogue_names[EPILOGUES];

typedef struct epilogue_list {
    epilogue_kind at[EPILOGUES];
    int count;
} epilogue_list;

static inline bool has_bias(epilogue_kind kind) {
    return kind >= EPILOGUE_BIAS;
}

static inline rungs_activation activation_of(epilogue_kind kind) {
    if (kind == EPILOGUE_RELU || kind == EPILOGUE_RELU_BIAS) return RUNGS_ACTIVATION_RELU;
    if (kind == EPILOGUE_GELU || kind == EPILOGUE_GELU_BIAS) return RUNGS_ACTIVATION_GELU;
    return RUNGS_ACTIVATION_NONE;
}
