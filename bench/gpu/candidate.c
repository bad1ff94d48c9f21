#include "gpu/candidate.h"

#include <string.h>
#include <strings.h>

#include "core/names.h"
#include "gpu/blas.h"

static rungs_status queue_product(rungs_handle handle, const trial *t) {
    const problem *p = &t->problem;
    const matrix *a = &t->matrices[MATRIX_A], *b = &t->matrices[MATRIX_B],
                 *c = &t->matrices[MATRIX_C];
    const rungs_layout layout = p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR;
    const rungs_op transa = p->transa ? RUNGS_OP_T : RUNGS_OP_N,
                   transb = p->transb ? RUNGS_OP_T : RUNGS_OP_N;
    const int m = p->size.m, n = p->size.n, k = p->size.k;
    if (p->routine == ROUTINE_SGEMV) /* it takes the sizes of A as stored */
        return rungs_sgemv(handle, layout, transa, p->transa ? k : m, p->transa ? m : k, p->alpha,
                           a->data, a->stored.ld, b->data, problem_incx(p), p->beta, c->data,
                           problem_incy(p));
    if (p->routine == ROUTINE_BATCHED)
        return rungs_sgemm_strided_batched(handle, layout, transa, transb, m, n, k, p->alpha,
                                           a->data, a->stored.ld, a->stored.stride, b->data,
                                           b->stored.ld, b->stored.stride, p->beta, c->data,
                                           c->stored.ld, c->stored.stride, problem_batch(p));
    return rungs_sgemm(handle, layout, transa, transb, m, n, k, p->alpha, a->data, a->stored.ld,
                       b->data, b->stored.ld, p->beta, c->data, c->stored.ld);
}

attempt call_library(const gpu *g, const trial *t) {
    const rungs_status status = queue_product(g->rungs, t);
    if (status == RUNGS_OUT_OF_MEMORY) return (attempt){OUTCOME_SKIPPED, rungs_last_error()};
    if (status == RUNGS_UNSUPPORTED) return (attempt){OUTCOME_UNSUPPORTED, rungs_last_error()};
    return failed_if(status == RUNGS_SUCCESS ? NULL : rungs_last_error());
}

static attempt run_rung(const contender *self, const gpu *g, const trial *t) {
    MUST(rungs_set_kernel(g->rungs, self->name));
    return call_library(g, t);
}

static route rung_last_route(const contender *self, const gpu *g) {
    route taken = {self->math, rungs_last_kernel(g->rungs), rungs_last_plan(g->rungs)};
    for (int i = 0; taken.kernel != NULL && rungs_kernel_name(i) != NULL; i++)
        if (strcmp(rungs_kernel_name(i), taken.kernel) == 0) taken.math = rungs_kernel_math(i);
    return taken;
}

static const char *rung_unsupported(const contender *self, const problem *p) {
    (void)p;
    return rungs_check_support(self->name) == RUNGS_SUCCESS ? NULL : rungs_last_error();
}

static attempt run_cublas(const contender *self, const gpu *g, const trial *t) {
    const bool tf32 = strcmp(self->math, "tf32") == 0;
    return failed_if(blas_product(g, t, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
}

bool is_cublas(const contender *who) {
    return who->run == run_cublas;
}

const contender baseline = {"cublas", "cublasSgemm, the baseline", "fp32", run_cublas};
static const contender cublas_tf32 = {
    "cublas-tf32", "cublasSgemm allowed to round its inputs to 11 bits, for comparison", "tf32",
    run_cublas};

contender_list all_contenders(void) {
    contender_list all = {.count = 0};
    for (int i = 0; rungs_kernel_name(i) != NULL && i < MAX_CONTENDERS - 2; i++)
        all.at[all.count++] =
            (contender){rungs_kernel_name(i), rungs_kernel_idea(i), rungs_kernel_math(i), run_rung,
                        rung_unsupported,     rung_last_route};
    all.at[all.count++] = baseline;
    all.at[all.count++] = cublas_tf32;
    return all;
}

static const contender *find(const contender_list *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcasecmp(list->at[i].name, name) == 0) return &list->at[i];
    return NULL;
}

static bool choose_named(const contender_list *all, const char *names, contender_list *chosen,
                         message *why) {
    const char *known[MAX_CONTENDERS];
    int picked[MAX_CONTENDERS];
    for (int i = 0; i < all->count; i++) known[i] = all->at[i].name;
    chosen->count = pick_names("--kernels", names, known, all->count, picked, why);
    for (int i = 0; i < chosen->count; i++) chosen->at[i] = all->at[picked[i]];
    return chosen->count > 0;
}

void leave_out_shaped(contender_list *list) {
    for (int i = rungs_ladder_size(); strcmp(rungs_kernel_name(i), "auto") != 0; i++) {
        int kept = 0;
        for (int j = 0; j < list->count; j++)
            if (strcmp(list->at[j].name, rungs_kernel_name(i)) != 0) list->at[kept++] = list->at[j];
        list->count = kept;
    }
}

bool check_descriptors(const contender_list *all, message *why) {
    for (const contender *c = all->at; c < all->at + all->count; c++) {
        if (find(all, c->name) != c)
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

bool choose_contenders(const char *names, contender_list *chosen, message *why) {
    const contender_list all = all_contenders();
    if (!check_descriptors(&all, why)) return false;
    chosen->count = 0;
    if (names != NULL) return choose_named(&all, names, chosen, why);
    for (int i = 0; i < all.count; i++)
        if (is_full_precision(all.at[i].math)) chosen->at[chosen->count++] = all.at[i];
    return true;
}
