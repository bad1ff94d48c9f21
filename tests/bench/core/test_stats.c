/* Summaries of samples, the rule for stopping, and the size of a sustained batch. */
#include <math.h>

#include "expect.h"
#include "timing/sustain.h"

static void test_summaries(void) {
    const summary one = summarise((double[]){7}, 1),
                  odd = summarise((double[]){5, 1, 900, 2, 4}, 5);
    EXPECT(one.median == 7 && one.spread == 0, "one sample");
    EXPECT(odd.median == 4 && odd.spread == (5.0 - 2) / 4, "an outlier changes nothing");
    EXPECT(summarise((double[]){4, 1, 2, 3}, 4).median == 2.5, "an even count");
    EXPECT(isfinite(summarise((double[]){0, 0, 0}, 3).spread), "times too short to see");
}

static void test_stopping(void) {
    double steady[MAX_SAMPLES], noisy[MAX_SAMPLES];
    for (int i = 0; i < MAX_SAMPLES; i++) {
        steady[i] = 100 + 0.01 * (i % 3);
        noisy[i] = 100 + 20.0 * (i % 3);
    }
    EXPECT(!enough_samples(steady, steady, 2, 1000, FULL_BUDGET), "two samples, however slow");
    EXPECT(enough_samples(noisy, noisy, 3, 1000, FULL_BUDGET), "the time budget");
    EXPECT(!enough_samples(steady, steady, 5, 0, FULL_BUDGET), "too few to trust their spread");
    EXPECT(enough_samples(steady, steady, 20, 0, FULL_BUDGET), "both steady");
    EXPECT(!enough_samples(steady, noisy, 20, 0, FULL_BUDGET), "the second noisy");
    EXPECT(!enough_samples(noisy, steady, 20, 0, FULL_BUDGET), "the first noisy");
    EXPECT(enough_samples(noisy, noisy, MAX_SAMPLES, 0, FULL_BUDGET), "no room for more");
    EXPECT(enough_samples(noisy, noisy, 1, 0.3, BRIEF_BUDGET), "briefly, one slow sample");
    EXPECT(!enough_samples(noisy, noisy, 2, 0.05, BRIEF_BUDGET), "briefly, but a third is cheap");
    EXPECT(enough_samples(noisy, noisy, 3, 0.05, BRIEF_BUDGET) &&
               !enough_samples(noisy, noisy, 3, 0.05, FULL_BUDGET),
           "the two budgets");
}

static void test_batches(void) {
    EXPECT(batch_size(2500, 0) == 10 && batch_size(2500, -1) == 10, "25 ms of work");
    EXPECT(batch_size(1e6, 0) == 1 && batch_size(INFINITY, 0) == 1, "a slow call, or the first");
    EXPECT(batch_size(0, 0) == 1000, "the queue is bounded");
    for (int i = 1; i < 200; i++) {
        const float beta = -powf(1.5f, (float)i);
        const int calls = batch_size(1, beta);
        EXPECT(calls == 1 || (calls > 1 && pow(-beta, calls) <= 0x1.001p40), "C stays finite");
    }
}

int main(void) {
    test_summaries();
    test_stopping();
    test_batches();
    return conclude();
}
