/* A problem's matrices on the GPU: allocating them, and filling them with inputs. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "gpu/gpu.h"
#include "gpu/matrix.h"

typedef struct trial {
    problem problem;
    matrix matrices[MATRIX_ROLES];
    /* Dense FP64 copies for the reference: wide[MATRIX_C] ends up holding the product. */
    double *wide[MATRIX_ROLES], *magnitudes;
    /* How each matrix was last filled, so that it can be filled the same again. */
    filling fillings[MATRIX_ROLES];
    bool normal;
} trial;

/* False if the GPU lacks the memory, with how much is needed. */
bool trial_create(trial *t, const problem *p, bool with_reference, message *why);
void trial_destroy(trial *t);

/* Each fills all three matrices. C is poisoned instead when beta is 0. */
void fill_with_family(const gpu *g, trial *t, input_family family);
void fill_with_integers(const gpu *g, trial *t);
void fill_with_formulas(const gpu *g, trial *t, const formula formulas[MATRIX_ROLES]);

void refill(const gpu *g, const trial *t, matrix_role role);

#endif
