/* A cuBLASLt to go with marked_cublas.c. It lacks most functions, so every call is passed. */
#ifndef MARK
#define MARK 121
#endif

int cublasLtGetProperty(int type, int *value) {
    (void)type;
    *value = MARK / 10;
    return 0;
}

/* These take no notice of their arguments. */

int cublasLtMatmulAlgoCheck(void) {
    return MARK;
}

int cublasLtMatmul(void) {
    return MARK;
}

int cublasLtDestroy(void) {
    return MARK;
}
