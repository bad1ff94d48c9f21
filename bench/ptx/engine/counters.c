#include "ptx/engine/counters.h"

#include <stdlib.h>
#include <string.h>

#include "ptx/engine/merging.h"
#include "ptx/engine/sites.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4 };

/* How many different units of so many bytes the lanes' addresses are in, and which. */
static int distinct_units(const request *r, lane_mask which, int unit, lanes units) {
    int count = 0;
    FOR_LANES(lane, which) {
        const uint64_t here = r->addresses[lane] / unit;
        int seen = count;
        while (seen > 0 && units[seen - 1] != here) seen--;
        if (seen == 0) units[count++] = here;
    }
    return count;
}

static void count_sectors(const request *r, traffic *t) {
    lanes units;
    t->requests++;
    t->transactions += distinct_units(r, r->active, SECTOR_BYTES, units);
    const int wanted = distinct_units(r, r->active, r->bytes, units) * r->bytes;
    t->ideal_transactions += (wanted + SECTOR_BYTES - 1) / SECTOR_BYTES;
}

static bool pairs_share_addresses(const request *r, unsigned distance) {
    FOR_LANES(lane, r->active) {
        const unsigned partner = lane ^ distance;
        if ((r->active >> partner & 1) != 0 && r->addresses[lane] != r->addresses[partner])
            return false;
    }
    return true;
}

/* A wavefront moves 128 bytes, so a wide access serves only some lanes at a time. A load serves
 * twice as many if they read in pairs. */
static int lanes_at_a_time(const step *s, const request *r, int bytes) {
    if (bytes <= BANK_BYTES) return WARP_SIZE;
    const bool is_paired = s->instruction->opcode == OP_LD &&
                           (pairs_share_addresses(r, 1) || pairs_share_addresses(r, 2));
    return BANKS * BANK_BYTES / bytes * (is_paired ? 2 : 1);
}

/* One request, as if each lane accessed so many bytes. */
static traffic wavefronts_of(const step *s, const request *r, int bytes) {
    traffic t = {1};
    const int together = lanes_at_a_time(s, r, bytes);
    for (int first = 0; first < WARP_SIZE; first += together) {
        const lane_mask served = r->active & (lane_mask)(((UINT64_C(1) << together) - 1) << first);
        lanes words;
        int in_bank[BANKS] = {0}, most = 0;
        for (int w = distinct_units(r, served, BANK_BYTES, words) - 1; w >= 0; w--)
            if (++in_bank[words[w] % BANKS] > most) most++;
        t.transactions += most;
        t.ideal_transactions += most > 0;
        if (most > t.conflict_ways) t.conflict_ways = most;
    }
    return t;
}

static void count_wavefronts(const step *s, const request *r, traffic *t) {
    const int bytes = merged_bytes(s, r);
    if (bytes == 0) return;
    traffic merged = wavefronts_of(s, r, bytes);
    /* A conflict is described for the access that the user wrote. */
    if (merged.conflict_ways > 1)
        merged.conflict_ways = wavefronts_of(s, r, r->bytes).conflict_ways;
    *t = sum_of_traffic(*t, merged);
}

void count_request(const step *s, const request *r) {
    const launch *l = s->launch;
    if (!l->call->settings.counts || r->active == 0) return;
    const state_space space = r->arrays[first_lane(r->active)]->space;
    if (space != SPACE_GLOBAL && space != SPACE_SHARED) return;
    counts *c = &l->kernel->counts[s->instruction - l->program->code];
    traffic *t = space == SPACE_GLOBAL ? &c->global[r->direction] : &c->shared[r->direction];
    t->bytes += (int64_t)__builtin_popcount(r->active) * r->bytes;
    if (space == SPACE_GLOBAL)
        count_sectors(r, t);
    else
        count_wavefronts(s, r, t);
}

static void add_counts(counts *to, const counts *more) {
    for (direction d = LOADS; d < DIRECTIONS; d++) {
        to->global[d] = sum_of_traffic(to->global[d], more->global[d]);
        to->shared[d] = sum_of_traffic(to->shared[d], more->shared[d]);
    }
}

static int64_t transactions_of(const counts *c) {
    return both_ways(c->global).transactions + both_ways(c->shared).transactions;
}

static int compare_lines(const source_line *a, const source_line *b) {
    const int files = strcmp(a->file, b->file);
    return files != 0 ? files : a->number - b->number;
}

static int by_line(const void *left, const void *right) {
    const line_counts *a = left, *b = right;
    const int callers = compare_lines(&a->caller, &b->caller);
    return callers != 0 ? callers : compare_lines(&a->at, &b->at);
}

static int by_transactions(const void *left, const void *right) {
    const int64_t a = transactions_of(&((const line_counts *)left)->counts),
                  b = transactions_of(&((const line_counts *)right)->counts);
    return a != b ? (a < b) - (a > b) : by_line(left, right);
}

void gather_profile(const kernel *kernels, int count, profile *p) {
    line_counts *lines = NULL;
    int line_count = 0;
    for (int k = 0; k < count; k++) {
        const program *code = &kernels[k].program;
        for (int i = 0; i < code->length; i++) {
            const counts *c = &kernels[k].counts[i];
            if (both_ways(c->global).bytes + both_ways(c->shared).bytes == 0) continue;
            const line_counts here = {line_of(code->module, code->code[i].at),
                                      line_of(code->module, code->code[i].caller)};
            int found = 0;
            while (found < line_count && by_line(&lines[found], &here) != 0) found++;
            if (found == line_count) APPEND(lines, line_count, here);
            add_counts(&lines[found].counts, c);
            add_counts(&p->total, c);
        }
    }
    if (lines == NULL) return;
    qsort(lines, line_count, sizeof *lines, by_transactions);
    p->line_count = line_count < MOST_PROFILED_LINES ? line_count : MOST_PROFILED_LINES;
    qsort(lines, p->line_count, sizeof *lines, by_line);
    memcpy(p->lines, lines, p->line_count * sizeof *lines);
    free(lines);
}
