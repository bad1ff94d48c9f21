#include "report/workload.h"

#include <math.h>

static void note_if_worst(workload_score *score, const row *r) {
    int place = score->worst_count;
    if (score->worst_count < WORST_SHAPES) score->worst_count++;
    for (; place > 0 && speedup(&r->timing) < speedup(&score->worst[place - 1]->timing); place--)
        if (place < WORST_SHAPES) score->worst[place] = score->worst[place - 1];
    if (place < WORST_SHAPES) score->worst[place] = r;
}

workload_score score_workload(const row *rows, int count, const candidate *who,
                              input_distribution input) {
    workload_score score = {0};
    double log_sum = 0;
    for (const row *r = rows; r < rows + count; r++) {
        if (r->who != who || r->problem.input != input) continue;
        score.rows++;
        score.with_outcome[r->verdict.outcome]++;
        if (r->verdict.outcome != OUTCOME_OK) continue;
        const double calls = (double)r->problem.calls;
        log_sum += log(speedup(&r->timing));
        score.calls += calls;
        score.total_us += calls * r->timing.kernel_us.median;
        score.baseline_us += calls * r->timing.baseline_us.median;
        note_if_worst(&score, r);
    }
    const int verified = score.with_outcome[OUTCOME_OK];
    score.mean_speedup = verified > 0 ? exp(log_sum / verified) : NAN;
    return score;
}
