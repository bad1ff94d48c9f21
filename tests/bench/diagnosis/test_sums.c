/* The sentences that explain a wrong output, from the products that it sums. */
#include <stdlib.h>

#include "diagnosis/products.h"
#include "expect.h"

enum { M = 5, N = 7, K = 6, ROW = 2, COL = 3 };

/* The product for each q is A[a_first + q] B[b_first + q b_step], `times[q]` times over. */
static diagnosis explained(int a_first, int b_first, int b_step, const char *times, bool is_off) {
    const checked_call c = checked_call_create(&(problem){{M, N, K}, true, .alpha = 2});
    fill_at_random(&c.before, 1, 8);
    product at[4 * K];
    product_list summed = {at};
    float *output = entry(&c.after.at[MATRIX_C], ROW, COL);
    *output = 0;
    for (int q = 0; q < K; q++) {
        for (int n = 0; n < times[q] - '0'; n++) {
            const product p = at[summed.count++] = (product){a_first + q, b_first + q * b_step};
            *output += 2 * c.before.at[MATRIX_A].data[p.in_a] * c.before.at[MATRIX_B].data[p.in_b];
        }
    }
    if (is_off) *output = 0.25f;
    diagnosis d = {FLAW_UNEXPLAINED};
    explain_products(&c, ROW * N + COL, summed, &d);
    checked_call_destroy(&c);
    return d;
}

int main(void) {
    static const struct {
        int a_first, b_first, b_step;
        const char *times, *finding, *products;
    } cases[] = {
        {ROW * K, COL, N, "111100", "k from 4 is missing",
         "C(2, 3) lacks A(2, 4) B(4, 3) + A(2, 5) B(5, 3)"},
        {ROW * K, COL, N, "131111", "k = 1 is summed 3 times",
         "has an extra A(2, 1) B(1, 3) + A(2"},
        {ROW * K, COL, N, "220101",
         "k from 0 to 1 is summed twice, and k = 2 is missing, and so on",
         "in place of A(2, 2) B(2, 3) + A(2, 4) B(4, 3)"},
        {ROW * K, COL, K, "111111", "B's rows are taken to be k long", "sums A(2, 1) B(1, 2) +"},
        {ROW * N, COL, N, "111111", "A's rows are taken to be n long", "+ 3 more"},
        {ROW * M, COL, N, "111111", "A's rows are taken to be m long", "sums A(1, 4) B(0, 3)"},
        {ROW * K, COL, 8, "111111", "B's rows are taken to be 8 floats long", "A(2, 1) B(1, 4)"},
        {COL * K, ROW, N, "111111", "C(2, 3) holds the sum that belongs in C(3, 2)",
         "A(3, 0) B(0, 2)"},
        {ROW * K, 0, 1, "111111", "it multiplies the wrong elements", "A(2, 1) B(0, 1)"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        diagnosis d =
            explained(cases[i].a_first, cases[i].b_first, cases[i].b_step, cases[i].times, false);
        EXPECT_TEXT(d.finding.text, cases[i].finding);
        EXPECT_TEXT(d.products.text, cases[i].products);
        d = explained(cases[i].a_first, cases[i].b_first, cases[i].b_step, cases[i].times, true);
        EXPECT(d.flaw == FLAW_UNEXPLAINED && d.products.text[0] == '\0',
               "products that do not give the output's value");
    }
    EXPECT(explained(ROW * K, COL, N, "111111", false).flaw == FLAW_UNEXPLAINED,
           "the right products");
    return conclude();
}
