/* Summaries of samples, and the rule for stopping. */
#include <math.h>

#include "expect.h"
#include "stats.h"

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
    EXPECT(!enough_samples(steady, steady, 2, 1000), "two samples, however slow");
    EXPECT(enough_samples(noisy, noisy, 3, 1000), "the time budget");
    EXPECT(!enough_samples(steady, steady, 5, 0), "too few to trust their spread");
    EXPECT(enough_samples(steady, steady, 20, 0), "both steady");
    EXPECT(!enough_samples(steady, noisy, 20, 0), "the second noisy");
    EXPECT(!enough_samples(noisy, steady, 20, 0), "the first noisy");
    EXPECT(enough_samples(noisy, noisy, MAX_SAMPLES, 0), "no room for more");
}

int main(void) {
    test_summaries();
    test_stopping();
    return conclude();
}
