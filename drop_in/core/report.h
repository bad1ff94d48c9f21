/* Counts what became of the products, and with RUNGS_REPORT=1 says so as the program ends. */
#pragma once

typedef enum dispatch_result {
    TAKEN,
    TAKEN_WITH_FAST_MATH,
    FAILED,
    /* The rest are reasons to pass a call to cuBLAS. */
    NOT_FP32,
    ALLOWS_TF32,
    OTHER_MATH,
    OTHER_ALGORITHM,
    SCALARS_ON_DEVICE,
    SM_COUNT_TARGET,
    OTHER_EPILOGUE,
    OTHER_ATTRIBUTE,
    TOO_LARGE_FOR_ARRAYS,
    NO_PRODUCT,
    BAD_ARGUMENT,
    OVERLAPPING,
    UNSUITED_GPU,
    CANNOT_RUN,
    NO_LEAD,
    BAD_SETTING,
    NOT_LAUNCHED,
    DISPATCH_RESULTS
} dispatch_result;

void count_call(dispatch_result which, double flops);

/* Keeps the first error from librungs, for the report. */
void note_error(const char *text);

/* Prints the first at once, with or without RUNGS_REPORT, since the user must put it right. */
void warn_of_setting(const char *text);
