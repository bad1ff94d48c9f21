/* The figures that end a run over a list of shapes. */
#include <math.h>

#include "expect.h"
#include "report/workload.h"

static const candidate ours = {"ours"}, other = {"other"};

static row timed(const candidate *who, double us, double baseline_us, int64_t calls) {
    row r = {who, {.calls = calls, .input = INPUT_SIGNED}};
    r.timing.kernel_us.median = us;
    r.timing.baseline_us.median = baseline_us;
    return r;
}

static void test_example(void) {
    row rows[] = {timed(&ours, 1, 8, 10),  timed(&other, 1, 1000, 1), timed(&ours, 100, 50, 1),
                  timed(&ours, 1, 1e6, 7), timed(&ours, 1e6, 1, 7),   timed(&ours, 1e6, 1, 7),
                  timed(&ours, 3, 6, 2)};
    rows[3].verdict.outcome = OUTCOME_WRONG;
    rows[4].verdict.outcome = OUTCOME_SKIPPED;
    rows[5].problem.input = INPUT_NORMAL;
    const workload_score score = score_workload(rows, COUNT_OF(rows), &ours, INPUT_SIGNED);
    EXPECT(score.rows == 5 && score.with_outcome[OUTCOME_OK] == 3 &&
               score.with_outcome[OUTCOME_WRONG] == 1 && score.with_outcome[OUTCOME_SKIPPED] == 1,
           "only this kernel's rows on this input");
    EXPECT(fabs(score.mean_speedup - 2) < 1e-12,
           "the cube root of 8 x 0.5 x 2, whatever the calls");
    EXPECT(score.total_us == 10 + 100 + 6 && score.baseline_us == 80 + 50 + 12 && score.calls == 13,
           "times are weighted by calls");
    EXPECT(score.worst_count == 3 && score.worst[0] == &rows[2] && score.worst[1] == &rows[6],
           "the worst of the verified");

    const workload_score none = score_workload(rows + 3, 2, &ours, INPUT_SIGNED);
    EXPECT(isnan(none.mean_speedup) && none.worst_count == 0, "nothing verified, no figure");
}

/* With the speedups 1, 2, 3... in any order, the worst are the first few of them. */
static void test_worst(uint64_t *state) {
    row rows[12];
    const int count = 1 + random_below(state, COUNT_OF(rows));
    for (int i = 0; i < count; i++) {
        const int place = random_below(state, i + 1);
        if (place < i) rows[i] = rows[place];
        rows[place] = timed(&ours, 1, i + 1, 1);
    }
    const workload_score score = score_workload(rows, count, &ours, INPUT_SIGNED);
    EXPECT(score.worst_count == (count < WORST_SHAPES ? count : WORST_SHAPES), "how many");
    for (int i = 0; i < score.worst_count; i++)
        EXPECT(speedup(&score.worst[i]->timing) == i + 1, "their order");
}

int main(void) {
    test_example();
    uint64_t state = 1;
    for (int i = 0; i < 500; i++) test_worst(&state);
    return conclude();
}
