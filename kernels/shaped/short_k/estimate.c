#include "cost/terms.h"
#include "shaped/short_k/plans.h"

rungs_estimate rungs_estimate_short_k(const rungs_problem *p, const rungs_gpu *gpu,
                                      bool may_use_workspace) {
    (void)may_use_workspace;
    const double START_US = 3.9, LATENCY_CYCLES = 1900;
    const double BLOCK_CYCLES = 190, STEP_CYCLES = 590, CYCLES_PER_K = 29;

    const double k = (double)p->k, steps = ceil_divide(k, SHORT_K_BLOCK_K);
    const double tiles = count_tiles(p, SHORT_K_BLOCK_M, SHORT_K_BLOCK_N);
    const double blocks = ceil_divide(tiles, gpu->multiprocessors);
    const double busy = blocks * (BLOCK_CYCLES + steps * STEP_CYCLES + k * CYCLES_PER_K) * 128 /
                        fmas_per_cycle(gpu);
    const double waiting = fmax(1, blocks / SHORT_K_BLOCKS_PER_SM) *
                           (steps + 0.5 * (p->beta != 0.0f)) * LATENCY_CYCLES;
    return (rungs_estimate){START_US + overlapped(cycles_to_us(gpu, overlapped(busy, waiting)),
                                                  rungs_memory_us(p, gpu)),
                            {SHORT_K_BLOCK_M, SHORT_K_BLOCK_N, 1, 1}};
}
