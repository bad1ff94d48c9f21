#include "user/advice.h"

#include "user/items.h"

/* Less than this is too little to be the first thing to mend. */
enum { NOTABLE_SPILL_BYTES = 32 };
static const double NOTABLE_SHARE_OF_TRANSACTIONS = 0.3;

/* In bytes for each FMA. With no reuse it is 8, and with a tile of n x n, 8 / n. */
static const double LITTLE_GLOBAL_REUSE = 1.5, LITTLE_SHARED_REUSE = 2.5;

static double bytes_for_each_fma(const traffic of[DIRECTIONS], const problem *p) {
    return (double)both_ways(of).bytes / (problem_flops(p) / 2);
}

static double for_each_request(int64_t transactions, const traffic *t) {
    return (double)transactions / (double)t->requests;
}

static void print_traffic(const counts *c) {
    static const char *const names[] = {"loads", "stores"};
    for (direction d = LOADS; d < DIRECTIONS; d++) {
        const traffic *global = &c->global[d], *shared = &c->shared[d];
        if (global->requests > 0)
            print_item("", "global %s: sectors a request %.3g, ideally %.3g", names[d],
                       for_each_request(global->transactions, global),
                       for_each_request(global->ideal_transactions, global));
        if (shared->requests > 0 && shared->transactions == shared->ideal_transactions)
            print_item("", "shared %s: no bank conflicts", names[d]);
        else if (shared->requests > 0)
            print_item("", "shared %s: %d-way bank conflicts, and %.3g times the ideal wavefronts",
                       names[d], shared->conflict_ways,
                       (double)shared->transactions / (double)shared->ideal_transactions);
    }
}

static int64_t waste_of(const counts *c, bool is_shared) {
    const traffic t = both_ways(is_shared ? c->shared : c->global);
    return t.transactions - t.ideal_transactions;
}

static message most_wasteful_line(const profile *p, bool is_shared) {
    const line_counts *worst = p->lines;
    for (const line_counts *l = p->lines; l < p->lines + p->line_count; l++)
        if (waste_of(&l->counts, is_shared) > waste_of(&worst->counts, is_shared)) worst = l;
    return line_name(&worst->at);
}

static message advice_on_spills(const profile *p) {
    if (p->least_blocks > 1)
        return message_of(
            "__launch_bounds__(%d, %d) leaves it %d registers a thread, so it spills. "
            "Ask for fewer blocks on an SM.",
            p->most_threads, p->least_blocks, p->spilling_registers);
    return message_of("It spills from its %d registers a thread. Give each thread fewer "
                      "accumulators.",
                      p->spilling_registers);
}

/* First what is wasted, then what is not reused. */
static message next_step(const profile *counted, const problem *p) {
    const counts *all = &counted->total;
    const double notable =
        NOTABLE_SHARE_OF_TRANSACTIONS *
        (double)(both_ways(all->global).transactions + both_ways(all->shared).transactions);
    if (counted->spill_bytes >= NOTABLE_SPILL_BYTES) return advice_on_spills(counted);
    /* wmma lays out its own loads, so only a tile in shared memory can mend those. */
    const bool has_no_tiles = both_ways(all->shared).bytes == 0;
    if ((double)waste_of(all, false) > notable &&
        !(has_no_tiles && counted->matrix_instructions > 0))
        return message_of("Coalesce the accesses at %.200s, so that a warp's threads use adjacent "
                          "floats, as in rung 2.",
                          most_wasteful_line(counted, false).text);
    if ((double)waste_of(all, true) > notable)
        return message_of("Remove the bank conflicts at %.200s. Pad the tile's rows, or let a "
                          "warp's threads use adjacent floats.",
                          most_wasteful_line(counted, true).text);
    if (bytes_for_each_fma(all->global, p) > LITTLE_GLOBAL_REUSE || has_no_tiles)
        return message_of("Load each float from global memory less often: let a block share tiles "
                          "of A and B in shared memory, as in rung 3.");
    if (counted->matrix_instructions == 0 &&
        bytes_for_each_fma(all->shared, p) > LITTLE_SHARED_REUSE)
        return message_of("Load each float from shared memory less often: give each thread a tile "
                          "of outputs in registers, as in rung 4.");
    if (all->global[LOADS].bytes <= all->global[LOADS].requests * 32 * (int64_t)sizeof(float))
        return message_of("Issue fewer loads: move four floats with each, as in rung 5.");
    if (counted->async_copies == 0)
        return message_of("The counts show little waste. If a block waits for its tiles, load the "
                          "next while it multiplies, as in rungs 6 and 7.");
    return message_of("The counts show little waste. On a GPU, scripts/profile shows what it waits "
                      "for.");
}

void print_advice(const profile *counted, const problem *p) {
    print_item("counts", "at %dx%dx%d, bytes for each FMA: %.3g of global memory, %.3g of shared",
               p->size.m, p->size.n, p->size.k, bytes_for_each_fma(counted->total.global, p),
               bytes_for_each_fma(counted->total.shared, p));
    for (const line_counts *l = counted->lines; l < counted->lines + counted->line_count; l++) {
        print_source(&l->at, &l->caller);
        print_traffic(&l->counts);
    }
    print_item("try next", "%s", next_step(counted, p).text);
}
