#include "diagnosis/constraints.h"

enum { LARGEST_MULTIPLE = 4096 };

problem as_row_major(const problem *p) {
    problem swapped = *p;
    if (p->row_major || p->routine == ROUTINE_SGEMV) return swapped;
    swapped.row_major = true;
    swapped.size = (shape){p->size.n, p->size.m, p->size.k};
    swapped.transa = p->transb;
    swapped.transb = p->transa;
    return swapped;
}

static int64_t common_multiple(int64_t first, int64_t second) {
    int64_t multiple = first;
    while (multiple % second != 0) multiple += first;
    return multiple;
}

static int64_t multiple_of_squares(const plugin_limits *l) {
    return common_multiple(common_multiple(l->m_multiple, l->n_multiple), l->k_multiple);
}

static void append_limit(message *list, bool holds, const char *name) {
    if (holds) append_text(list, ", ", name);
}

message limits_text(const plugin_limits *l) {
    message list = {""};
    if (l->m_multiple != l->n_multiple || l->n_multiple != l->k_multiple)
        explain(&list, "multiples of %dx%dx%d", l->m_multiple, l->n_multiple, l->k_multiple);
    else if (l->m_multiple > 1)
        explain(&list, "multiples of %d", l->m_multiple);
    append_limit(&list, l->max_dim < INT32_MAX, message_of("up to %d", l->max_dim).text);
    append_limit(&list, l->square_only, "squares");
    append_limit(&list, l->no_alpha_beta, "no alpha or beta");
    append_limit(&list, l->finite_c, "finite C");
    return list;
}

plugin_limits joined_limits(const plugin_limits *first, const plugin_limits *second) {
    return (plugin_limits){(int)common_multiple(first->m_multiple, second->m_multiple),
                           (int)common_multiple(first->n_multiple, second->n_multiple),
                           (int)common_multiple(first->k_multiple, second->k_multiple),
                           first->max_dim < second->max_dim ? first->max_dim : second->max_dim,
                           first->square_only || second->square_only,
                           first->no_alpha_beta || second->no_alpha_beta,
                           first->finite_c || second->finite_c};
}

bool check_limits(const plugin_limits *l, message *why) {
    const int multiples[] = {l->m_multiple, l->n_multiple, l->k_multiple};
    for (int i = 0; i < COUNT_OF(multiples); i++) {
        if (multiples[i] < 1 || multiples[i] > LARGEST_MULTIPLE)
            return explain(why, "declares %c a multiple of %d, which must be from 1 to %d",
                           "mnk"[i], multiples[i], LARGEST_MULTIPLE);
        if (multiples[i] > l->max_dim)
            return explain(why, "declares SGEMM_MAX_SIDE as %d, which leaves no %c", l->max_dim,
                           "mnk"[i]);
    }
    if (l->square_only &&
        (multiple_of_squares(l) > l->max_dim || multiple_of_squares(l) > LARGEST_MULTIPLE))
        return explain(why, "declares limits that no square of up to %d meets", LARGEST_MULTIPLE);
    return true;
}

bool meets_constraints(const constraints *c, const problem *given, message *why) {
    const problem p = as_row_major(given);
    const plugin_limits *l = &c->limits;
    if (!c->is_descriptor && p.routine != ROUTINE_SGEMM)
        return explain(why, "a plain launcher makes only single matrix products");
    if (!c->is_descriptor && (p.transa || p.transb || p.pad != 0 || p.offset != 0))
        return explain(why, "a plain launcher takes no transposes, padding or offset");
    const int dims[] = {p.size.m, p.size.n, p.size.k},
              multiples[] = {l->m_multiple, l->n_multiple, l->k_multiple};
    for (int i = 0; i < COUNT_OF(dims); i++) {
        if (dims[i] % multiples[i] != 0)
            return explain(why, "its %c must be a multiple of %d", "mnk"[i], multiples[i]);
        if (dims[i] > l->max_dim)
            return explain(why, "it takes dimensions of up to %d", l->max_dim);
        if (l->square_only && dims[i] != dims[0]) return explain(why, "it takes only squares");
    }
    if (l->no_alpha_beta && (p.alpha != 1 || p.beta != 0))
        return explain(why, "it takes only alpha 1 and beta 0");
    return true;
}

static int nearest_dim(int dim, int multiple, int most) {
    const int up = (dim + multiple - 1) / multiple * multiple;
    return up <= most ? up : most / multiple * multiple;
}

problem fit_to_constraints(const constraints *c, problem p) {
    const plugin_limits *l = &c->limits;
    p = as_row_major(&p);
    if (!c->is_descriptor) {
        p.routine = ROUTINE_SGEMM;
        p.transa = p.transb = false;
        p.pad = p.offset = 0;
    }
    if (l->no_alpha_beta) p.alpha = 1, p.beta = 0;
    shape *s = &p.size;
    if (l->square_only) {
        const int longer = s->m > s->n ? s->m : s->n;
        s->m = s->n = s->k =
            nearest_dim(longer > s->k ? longer : s->k, (int)multiple_of_squares(l), l->max_dim);
    } else {
        s->m = nearest_dim(s->m, l->m_multiple, l->max_dim);
        if (p.routine != ROUTINE_SGEMV) s->n = nearest_dim(s->n, l->n_multiple, l->max_dim);
        s->k = nearest_dim(s->k, l->k_multiple, l->max_dim);
    }
    return p;
}
