/* A problem's matrices on the GPU: allocating them, and filling them with inputs. */
#pragma once
#include <cublasLt.h>

#include "gpu/gpu.h"
#include "gpu/matrix.h"

/* What cuBLASLt's heuristic has chosen so far, by the epilogue and by whether TF32 is allowed. */
typedef struct lt_algorithms {
    struct lt_algorithm {
        int found;
        cublasLtMatmulHeuristicResult_t result;
    } at[EPILOGUES][2];
} lt_algorithms;

enum { INPUT_OLD_C, INPUT_BIAS, EPILOGUE_INPUTS };

typedef struct device_operands {
    problem problem;
    matrix matrices[MATRIX_ROLES];
    /* Dense FP64 copies for the reference: wide[MATRIX_C] ends up holding the product. */
    double *wide[MATRIX_ROLES], *magnitudes;
    /* How each matrix was last filled, so that it can be filled the same again. */
    fill_spec fills[MATRIX_ROLES];
    bool normal;
    /* With an epilogue, matrices[MATRIX_C] is D. Any of these that is not read has no memory. */
    matrix epilogue_inputs[EPILOGUE_INPUTS];
    fill_spec epilogue_fill;
    lt_algorithms *algorithms;
} device_operands;

/* False if the GPU lacks the memory, with how much is needed. */
bool device_operands_create(device_operands *d, const problem *p, bool with_reference,
                            message *why);
void device_operands_destroy(device_operands *d);

/* Each fills all the matrices. When beta is 0, or with an epilogue, the output is poisoned instead,
 * or holds one huge value. */
void fill_from_distribution(const gpu *g, device_operands *d, input_distribution distribution);
void fill_with_integers(const gpu *g, device_operands *d);
void fill_with_formulas(const gpu *g, device_operands *d, const formula formulas[MATRIX_ROLES]);

void refill(const gpu *g, const device_operands *d, matrix_role role);
void refill_epilogue_inputs(const gpu *g, const device_operands *d);
