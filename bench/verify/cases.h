/* Products that people really get wrong, rebuilt from public questions and bug reports. */
#pragma once
#include "gpu/matrix.h"

typedef struct test_case {
    const char *name;
    problem problem;
    /* Without a known answer, the case gets the three checks against FP64. */
    bool has_answer, needs_fp32;
    formula inputs[MATRIX_ROLES], answer;
} test_case;

int fixed_case_count(void);
test_case fixed_case(int index);
