#include "diagnosis/products.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 3, MOST_RANGES = 2 };

typedef struct wrong_sum {
    const matrix *a, *b;
    shape size;
    int64_t row, col;
    product_list summed;
    int *times;    /* how often each k's product is among those */
    int strangers; /* the products that are no k's */
} wrong_sum;

static product product_for(const wrong_sum *w, int64_t row, int64_t col, int64_t q) {
    return (product){entry(w->a, row, q) - w->a->data, entry(w->b, q, col) - w->b->data};
}

static position position_in(const matrix *x, int64_t distance) {
    return locate(x, x->data - x->allocation + distance);
}

/* Its k, or -1 if it is not one of that output's. */
static int64_t k_of(const wrong_sum *w, int64_t row, int64_t col, product p) {
    const position at = position_in(w->a, p.in_a);
    if (!at.is_element) return -1;
    const int64_t q = col_at(&w->a->stored, at);
    const product right = product_for(w, row, col, q);
    return right.in_a == p.in_a && right.in_b == p.in_b ? q : -1;
}

static message factor_name(const matrix *x, char name, int64_t distance) {
    const position at = position_in(x, distance);
    if (!at.is_element) return message_of("%c[%" PRId64 "]", name, distance);
    return message_of("%c(%" PRId64 ", %" PRId64 ")", name, row_at(&x->stored, at),
                      col_at(&x->stored, at));
}

/* The first few of some products, and how many there are. */
typedef struct listing {
    message text;
    int count;
} listing;

static void list_product(const wrong_sum *w, listing *l, product p) {
    if (l->count++ >= MOST_LISTED) return;
    append_text(&l->text, " + ",
                message_of("%.40s %.40s", factor_name(w->a, 'A', p.in_a).text,
                           factor_name(w->b, 'B', p.in_b).text)
                    .text);
}

static message text_of(listing l) {
    if (l.count > MOST_LISTED)
        append_text(&l.text, " + ", message_of("%d more", l.count - MOST_LISTED).text);
    return l.text;
}

/* False if they are the right ones. */
static bool list_differences(const wrong_sum *w, message *text) {
    listing extra = {0}, missing = {0};
    for (const product *p = w->summed.at; p < w->summed.at + w->summed.count; p++)
        if (k_of(w, w->row, w->col, *p) < 0) list_product(w, &extra, *p);
    for (int q = 0; q < w->size.k; q++) {
        const product p = product_for(w, w->row, w->col, q);
        if (w->times[q] == 0) list_product(w, &missing, p);
        for (int again = 1; again < w->times[q]; again++) list_product(w, &extra, p);
    }
    const message output = message_of("C(%" PRId64 ", %" PRId64 ")", w->row, w->col);
    if (extra.count > 0 && missing.count > 0)
        explain(text, "%.30s sums %.170s\nin place of %.170s", output.text, text_of(extra).text,
                text_of(missing).text);
    else if (extra.count + missing.count > 0)
        explain(text, "%.30s %s %.200s", output.text, extra.count > 0 ? "has an extra" : "lacks",
                text_of(extra.count > 0 ? extra : missing).text);
    return extra.count + missing.count > 0;
}

static message range_of_k(int first, int end, int k, int times) {
    message range = message_of("k from %d to %d", first, end - 1);
    if (end == k) explain(&range, "k from %d", first);
    if (end == first + 1 && end < k) explain(&range, "k = %d", first);
    if (times > 2) return message_of("%.100s is summed %d times", range.text, times);
    return message_of("%.100s is %s", range.text, times == 0 ? "missing" : "summed twice");
}

/* Every product is one of this output's, but some k is not summed exactly once. */
static bool find_miscounted_k(const wrong_sum *w, diagnosis *d) {
    if (w->strangers > 0) return false;
    message ranges = {""};
    int count = 0, kinds = 0;
    for (int first = 0, end; first < w->size.k; first = end) {
        for (end = first; end < w->size.k && w->times[end] == w->times[first];) end++;
        if (w->times[first] == 1) continue;
        kinds |= w->times[first] == 0 ? 1 : 2;
        if (count++ < MOST_RANGES)
            append_text(&ranges, ", and ", range_of_k(first, end, w->size.k, w->times[first]).text);
    }
    explain(&d->advice,
            "Does each step of the loop over k load its own tile, and multiply it once?");
    return diagnose(d, FLAW_WRONG_PRODUCTS, kinds, "%.300s%s", ranges.text,
                    count > MOST_RANGES ? ", and so on" : "");
}

/* A length of a row in the problem's terms, where it is one of them. */
static message length_name(shape size, int64_t length, char likelier) {
    if (length == (likelier == 'k' ? size.k : size.n)) return message_of("%c", likelier);
    return length == size.m ? message_of("m") : message_of("%" PRId64 " floats", length);
}

/* The products are in order of their place in A, which for each of these is the order of k. */
static bool find_wrong_row_length(const wrong_sum *w, diagnosis *d) {
    const product *p = w->summed.at;
    const int k = w->size.k;
    if (w->summed.count != k || k < 2 || !w->a->stored.by_rows || !w->b->stored.by_rows)
        return false;
    const int64_t of_a = w->row > 0 ? p[0].in_a / w->row : w->a->stored.ld,
                  of_b = p[1].in_b - p[0].in_b;
    for (int q = 0; q < k; q++)
        if (p[q].in_a != w->row * of_a + q || p[q].in_b != q * of_b + w->col) return false;
    const bool is_a = of_a != w->a->stored.ld;
    const matrix *x = is_a ? w->a : w->b;
    if ((is_a ? of_a : of_b) < 2) return false; /* then it is some other mistake */
    explain(&d->advice, "%s",
            x->stored.ld > x->stored.inner_size
                ? "Rows are lda and ldb apart, which may be more than their length."
                : "A(i, q) is a[i * k + q], and B(q, j) is b[q * n + j].");
    return diagnose(d, FLAW_WRONG_PRODUCTS, 4 + is_a, "%c's rows are taken to be %.40s long",
                    is_a ? 'A' : 'B',
                    length_name(w->size, is_a ? of_a : of_b, is_a ? 'n' : 'k').text);
}

static bool find_other_output(const wrong_sum *w, diagnosis *d) {
    const position in_a = position_in(w->a, w->summed.at[0].in_a),
                   in_b = position_in(w->b, w->summed.at[0].in_b);
    if (w->summed.count != w->size.k || !in_a.is_element || !in_b.is_element) return false;
    const int64_t row = row_at(&w->a->stored, in_a), col = col_at(&w->b->stored, in_b);
    for (int q = 0; q < w->size.k; q++)
        if (k_of(w, row, col, w->summed.at[q]) != q) return false;
    explain(&d->advice, "Do the loads and the store agree on which output a thread has?");
    return diagnose(d, FLAW_WRONG_PRODUCTS, 6,
                    "C(%" PRId64 ", %" PRId64 ") holds the sum that belongs in C(%" PRId64
                    ", %" PRId64 ")",
                    w->row, w->col, row, col);
}

static int by_place(const void *left, const void *right) {
    const product *a = left, *b = right;
    return a->in_a != b->in_a ? (a->in_a > b->in_a) - (a->in_a < b->in_a)
                              : (a->in_b > b->in_b) - (a->in_b < b->in_b);
}

static bool gives_output(const checked_call *c, int64_t output, product_list summed) {
    const host_operands *h = &c->before;
    double sum = 0;
    for (const product *p = summed.at; p < summed.at + summed.count; p++)
        sum += (double)h->at[MATRIX_A].data[p->in_a] * h->at[MATRIX_B].data[p->in_b];
    const double got = output_at(&c->after, output);
    if (isnan(sum)) return isnan(got); /* a factor is from outside its matrix */
    return got == h->problem.alpha * sum + h->problem.beta * output_at(h, output);
}

void explain_products(const checked_call *c, int64_t output, product_list summed, diagnosis *d) {
    if (summed.squared != '\0' && d->flaw == FLAW_UNEXPLAINED) {
        explain(&d->advice,
                "Does one tile overwrite the other? Every extern __shared__ array starts "
                "at the same address, so offset the second by hand.");
        diagnose(d, FLAW_WRONG_PRODUCTS, 8, "it multiplies elements of %c by each other",
                 summed.squared);
    }
    if (summed.count == 0 || !gives_output(c, output, summed)) return;
    const shape size = c->before.problem.size;
    qsort(summed.at, summed.count, sizeof *summed.at, by_place);
    wrong_sum w = {&c->before.at[MATRIX_A],
                   &c->before.at[MATRIX_B],
                   size,
                   output / size.n,
                   output % size.n,
                   summed,
                   allocate_zeros(size.k, sizeof(int))};
    for (const product *p = summed.at; p < summed.at + summed.count; p++) {
        const int64_t q = k_of(&w, w.row, w.col, *p);
        ++*(q >= 0 ? &w.times[q] : &w.strangers);
    }
    if (list_differences(&w, &d->products) && d->flaw == FLAW_UNEXPLAINED &&
        !find_miscounted_k(&w, d) && !find_other_output(&w, d) && !find_wrong_row_length(&w, d)) {
        explain(&d->advice, "Is each tile read with its indices in the order that it was written?");
        diagnose(d, FLAW_WRONG_PRODUCTS, 7, "it multiplies the wrong elements of A and B");
    }
    free(w.times);
}
