#include "gpu/candidate.h"

#include <strings.h>

#include "gpu/blas.h"

static rungs_status queue_product(rungs_handle handle, const device_operands *d) {
    const problem *p = &d->problem;
    const matrix *a = &d->matrices[MATRIX_A], *b = &d->matrices[MATRIX_B],
                 *c = &d->matrices[MATRIX_C];
    const rungs_layout layout = p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR;
    const rungs_op transa = p->transa ? RUNGS_OP_T : RUNGS_OP_N,
                   transb = p->transb ? RUNGS_OP_T : RUNGS_OP_N;
    const int m = p->size.m, n = p->size.n, k = p->size.k;
    if (p->routine == ROUTINE_SGEMV) /* it takes the sizes of A as stored */
        return rungs_sgemv(handle, layout, transa, p->transa ? k : m, p->transa ? m : k, p->alpha,
                           a->data, a->stored.ld, b->data, problem_incx(p), p->beta, c->data,
                           problem_incy(p));
    if (p->epilogue != EPILOGUE_NONE) {
        const matrix *old = &d->epilogue_inputs[INPUT_OLD_C],
                     *bias = &d->epilogue_inputs[INPUT_BIAS];
        const rungs_epilogue epilogue = {old->data,           old->stored.ld,
                                         old->stored.stride,  bias->data,
                                         bias->stored.stride, activation_of(p->epilogue)};
        return rungs_sgemm_with_epilogue(handle, layout, transa, transb, m, n, k, p->alpha, a->data,
                                         a->stored.ld, a->stored.stride, b->data, b->stored.ld,
                                         b->stored.stride, p->beta, c->data, c->stored.ld,
                                         c->stored.stride, problem_batch(p), &epilogue);
    }
    if (p->routine == ROUTINE_BATCHED)
        return rungs_sgemm_strided_batched(handle, layout, transa, transb, m, n, k, p->alpha,
                                           a->data, a->stored.ld, a->stored.stride, b->data,
                                           b->stored.ld, b->stored.stride, p->beta, c->data,
                                           c->stored.ld, c->stored.stride, problem_batch(p));
    return rungs_sgemm(handle, layout, transa, transb, m, n, k, p->alpha, a->data, a->stored.ld,
                       b->data, b->stored.ld, p->beta, c->data, c->stored.ld);
}

call_status call_library(const gpu *g, const device_operands *d) {
    const rungs_status status = queue_product(g->rungs, d);
    if (status == RUNGS_OUT_OF_MEMORY) return (call_status){OUTCOME_SKIPPED, rungs_last_error()};
    if (status == RUNGS_UNSUPPORTED) return (call_status){OUTCOME_UNSUPPORTED, rungs_last_error()};
    return failed_if(status == RUNGS_SUCCESS ? NULL : rungs_last_error());
}

static call_status run_library(const candidate *self, const gpu *g, const device_operands *d) {
    MUST(rungs_set_kernel(g->rungs, self->name));
    return call_library(g, d);
}

static const char *library_unsupported(const candidate *self, const problem *p) {
    (void)p;
    return rungs_check_support(self->name) == RUNGS_SUCCESS ? NULL : rungs_last_error();
}

static call_status run_cublas(const candidate *self, const gpu *g, const device_operands *d) {
    const cublasMath_t mode =
        is_full_precision(self->math) ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH;
    return failed_if(blas_product(g, d, mode));
}

bool is_cublas(const candidate *who) {
    return who->run == run_cublas;
}

const candidate baseline = {"cublas", "cublasSgemm, the baseline", "fp32", run_cublas};
static const candidate cublas_tf32 = {
    "cublas-tf32", "cublasSgemm allowed to round its inputs to 11 bits, for comparison", "tf32",
    run_cublas};

candidate_list all_candidates(void) {
    candidate_list all = {.count = 0};
    for (int i = 0, rungs = 0; rungs_kernel_name(i) != NULL && i < MAX_CANDIDATES - 2; i++) {
        candidate *c = &all.at[all.count++];
        *c = (candidate){rungs_kernel_name(i), rungs_kernel_idea(i), rungs_kernel_math(i),
                         run_library,          library_unsupported,  rungs_kernel_kind(i)};
        if (c->kind == RUNGS_KIND_RUNG) c->rung = ++rungs;
    }
    all.at[all.count++] = baseline;
    all.at[all.count++] = cublas_tf32;
    return all;
}

void leave_out_shaped(candidate_list *list) {
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (list->at[i].kind != RUNGS_KIND_SHAPED) list->at[kept++] = list->at[i];
    list->count = kept;
}

bool check_descriptors(const candidate_list *all, message *why) {
    for (const candidate *c = all->at; c < all->at + all->count; c++) {
        const candidate *first = all->at;
        while (strcasecmp(first->name, c->name) != 0) first++;
        if (first != c)
            return explain(
                why, "two kernels are named %s: change .name in the new one's descriptor", c->name);
        if (!is_math_class(c->math))
            return explain(
                why,
                "the descriptor of %s names no math class that can be verified, such as \"fp32\"",
                c->name);
    }
    return true;
}

bool choose_candidates(const char *names, candidate_list *chosen, message *why) {
    const candidate_list all = all_candidates();
    if (!check_descriptors(&all, why)) return false;
    const char *known[MAX_CANDIDATES];
    int picked[MAX_CANDIDATES];
    chosen->count = 0;
    for (int i = 0; i < all.count; i++) {
        known[i] = all.at[i].name;
        if (is_full_precision(all.at[i].math)) picked[chosen->count++] = i;
    }
    if (names != NULL)
        chosen->count = pick_names("--kernels", names, known, all.count, picked, why);
    for (int i = 0; i < chosen->count; i++) chosen->at[i] = all.at[picked[i]];
    return chosen->count > 0;
}
