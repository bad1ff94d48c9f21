#include "contender.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "blas.h"

static const char *run_rung(const contender *self, const gpu *g, const trial *t) {
    const problem *p = &t->problem;
    const matrix *a = &t->matrices[MATRIX_A], *b = &t->matrices[MATRIX_B],
                 *c = &t->matrices[MATRIX_C];
    MUST(rungs_set_kernel(g->rungs, self->name));
    const rungs_status status =
        rungs_sgemm(g->rungs, p->row_major ? RUNGS_ROW_MAJOR : RUNGS_COL_MAJOR,
                    p->transa ? RUNGS_OP_T : RUNGS_OP_N, p->transb ? RUNGS_OP_T : RUNGS_OP_N,
                    p->size.m, p->size.n, p->size.k, p->alpha, a->data, a->stored.ld, b->data,
                    b->stored.ld, p->beta, c->data, c->stored.ld);
    return status == RUNGS_SUCCESS ? NULL : rungs_last_error();
}

static const char *rung_unsupported(const contender *self) {
    return rungs_check_support(self->name) == RUNGS_SUCCESS ? NULL : rungs_last_error();
}

static const char *run_cublas(const contender *self, const gpu *g, const trial *t) {
    return blas_sgemm(
        g, t, strcmp(self->math, "tf32") == 0 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
}

const contender baseline = {"cublas", "cublasSgemm, the baseline", "fp32", run_cublas};
static const contender cublas_tf32 = {
    "cublas-tf32", "cublasSgemm allowed to round its inputs to 11 bits, for comparison", "tf32",
    run_cublas};

contender_list all_contenders(void) {
    contender_list all = {.count = 0};
    for (int i = 0; rungs_kernel_name(i) != NULL && i < MAX_CONTENDERS - 2; i++)
        all.at[all.count++] = (contender){rungs_kernel_name(i), rungs_kernel_idea(i),
                                          rungs_kernel_math(i), run_rung, rung_unsupported};
    all.at[all.count++] = baseline;
    all.at[all.count++] = cublas_tf32;
    return all;
}

static const contender *find(const contender_list *list, const char *name, size_t length) {
    for (int i = 0; i < list->count; i++)
        if (strlen(list->at[i].name) == length && strncasecmp(list->at[i].name, name, length) == 0)
            return &list->at[i];
    return NULL;
}

static bool refuse_name(const contender_list *all, const char *name, size_t length, message *why) {
    explain(why, "--kernels: \"%.*s\" is not one of", length < 60 ? (int)length : 60, name);
    for (int i = 0; i < all->count; i++) {
        const size_t used = strlen(why->text);
        snprintf(why->text + used, sizeof why->text - used, "%s %s", i > 0 ? "," : "",
                 all->at[i].name);
    }
    return false;
}

static bool choose_named(const contender_list *all, const char *names, contender_list *chosen,
                         message *why) {
    for (const char *name = names;; name++) {
        name += strspn(name, " ");
        const char *end = name + strcspn(name, ",");
        size_t length = end - name;
        while (length > 0 && name[length - 1] == ' ') length--;
        const contender *found = find(all, name, length);
        if (found == NULL) return refuse_name(all, name, length, why);
        if (find(chosen, name, length) == NULL) chosen->at[chosen->count++] = *found;
        if (*end == '\0') return true;
        name = end;
    }
}

bool check_descriptors(const contender_list *all, message *why) {
    for (const contender *c = all->at; c < all->at + all->count; c++) {
        if (find(all, c->name, strlen(c->name)) != c)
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
        if (strcmp(all.at[i].math, "fp32") == 0) chosen->at[chosen->count++] = all.at[i];
    return true;
}
