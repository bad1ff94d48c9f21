#include "split/estimate.h"

#include "cost/terms.h"

/* Pairs of blocks take 256 x 128 of C, or half of that in a last wave that is at most half full. */
rungs_estimate rungs_estimate_split(const rungs_problem *p, const rungs_gpu *gpu) {
    const double START_US = 9.9, PACKING_SHARE_OF_PEAK = 0.62, PACKING_CYCLES_PER_K = 0.62;
    const double CYCLES_PER_K = 28, STORING_CYCLES = 11000, BETA_CYCLES = 12000, HALF_WAVE = 0.58;

    const double k = (double)p->k, pairs = fmax(floor(gpu->multiprocessors / 2.0), 1);
    const double tiles = count_tiles(p, 256, 128), left_over = fmod(tiles, pairs);
    const double waves = floor(tiles / pairs) + (left_over == 0           ? 0
                                                 : 2 * left_over <= pairs ? HALF_WAVE
                                                                          : 1);
    const double wave =
        overlapped(k * CYCLES_PER_K, STORING_CYCLES + BETA_CYCLES * (p->beta != 0.0f));
    const double packing =
        overlapped(bytes_to_us(gpu, 8 * k * (p->m + p->n)) / PACKING_SHARE_OF_PEAK,
                   cycles_to_us(gpu, k * PACKING_CYCLES_PER_K));
    return (rungs_estimate){START_US + packing + cycles_to_us(gpu, waves * wave)};
}
