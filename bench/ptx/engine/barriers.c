#include "ptx/engine/barriers.h"

#include "ptx/engine/instructions.h"
#include "ptx/engine/memory.h"
#include "ptx/engine/races.h"
#include "ptx/engine/sites.h"

static const char ADVICE[] =
    "Every thread of a block must reach the same __syncthreads(). Keep it out of any branch or "
    "loop that only some threads take, and guard the loads and stores instead.";

static void add_waiter(diagnosis *d, const launch *l, const barrier *b) {
    add_site(d, l->program, b->first,
             message_of("%.200s waits here", thread_name(l, l->block, b->first_thread).text));
}

/* Since Volta that is allowed, so it matters only if something else goes wrong. */
static void note_early_exit(launch *l, const barrier *b) {
    diagnosis *d = &l->call->found.early_exit;
    int left = 0, gone = -1;
    for (const warp *w = l->warps; w < l->warps + l->warp_count; w++) {
        left += __builtin_popcount(w->live);
        if (gone < 0 && w->has_exits) gone = thread_of(w, first_lane(~w->live));
    }
    if (d->flaw != FLAW_NONE || gone < 0) return;
    diagnose(d, FLAW_BARRIER, b->first->at.line, "only some threads reach a barrier");
    add_site(d, l->program, b->first,
             message_of("%d of the block's %d threads wait here, but %.200s has exited", left,
                        l->threads, thread_name(l, l->block, gone).text));
    explain(&d->advice, "%s", ADVICE);
}

static void give_votes(launch *l, const barrier *b, warp *w, int threads) {
    FOR_LANES(lane, b->waiting[w->index]) {
        const instruction *i = &l->program->code[w->next[lane] - 1];
        if (!HAS(i, red)) continue;
        uint64_t result = HAS(i, and) ? b->votes == threads : b->votes > 0;
        if (HAS(i, popc)) result = b->votes;
        w->registers[i->operands[0].registers[0]][lane] = result;
    }
}

/* A count of threads is in whole warps, however many of a warp's threads have exited. */
static void complete_if_full(launch *l, barrier *b) {
    int warps = 0, live_warps = 0, threads = 0;
    for (const warp *w = l->warps; w < l->warps + l->warp_count; w++) {
        warps += b->arrived[w->index] != 0 && (w->live & ~b->arrived[w->index]) == 0;
        live_warps += w->live != 0 || b->arrived[w->index] != 0;
        threads += __builtin_popcount(b->arrived[w->index]);
    }
    if (warps == 0 || (b->expected > 0 ? warps * WARP_SIZE < b->expected : warps < live_warps))
        return;
    if (b->expected == 0) order_block(l);
    if (b->expected == 0 && b->first != NULL && threads < l->threads) note_early_exit(l, b);
    for (warp *w = l->warps; w < l->warps + l->warp_count; w++) {
        if (b->waiting[w->index] == 0) continue;
        if (b->expected > 0) acquire_from(w, &b->released);
        if (HAS(b->first, red)) give_votes(l, b, w, threads);
        w->at_barrier &= ~b->waiting[w->index];
    }
    *b = (barrier){0};
}

void complete_barriers(launch *l) {
    for (barrier *b = l->barriers; b < l->barriers + BARRIERS; b++)
        if (b->first != NULL) complete_if_full(l, b);
}

/* Threads may meet at different instructions of the other kind, barrier.sync. */
static bool is_syncthreads(const instruction *i) {
    return HAS(i, aligned) || strncmp(i->mnemonic, "bar.", strlen("bar.")) == 0;
}

static _Noreturn void stop_as_divergent(const step *s, const barrier *b) {
    diagnosis *d = stop_of(s);
    diagnose(d, FLAW_BARRIER, 0, "only some threads reach a barrier, while others wait at another");
    add_waiter(d, s->launch, b);
    add_step(d, s, first_lane(s->active), "waits here");
    explain(&d->advice, "%s", ADVICE);
    stop_launch(s->launch);
}

void arrive_at_barrier(const step *s) {
    const instruction *i = s->instruction;
    launch *l = s->launch;
    warp *w = s->warp;
    const unsigned first = first_lane(s->active);
    const int votes = HAS(i, red); /* then a result comes first, and a predicate last */
    const uint32_t name = (uint32_t)operand_of(s, votes)[first] % BARRIERS;
    barrier *b = &l->barriers[name];
    b->expected = i->operand_count > 1 + 2 * votes ? (uint16_t)operand_of(s, votes + 1)[first] : 0;
    if (b->expected > 0) release_to(l, w, &b->released);
    b->arrived[w->index] |= s->active;
    if (!HAS(i, arrive)) {
        if (b->first != NULL && name == 0 && b->expected == 0 && is_syncthreads(i) &&
            !is_same_line(b->first->at, i->at))
            stop_as_divergent(s, b);
        if (b->first == NULL) b->first = i, b->first_thread = thread_of(w, first);
        b->waiting[w->index] |= s->active;
        w->at_barrier |= s->active;
    }
    if (votes) FOR_LANES(lane, s->active) b->votes += predicate_of(s, i->operand_count - 1, lane);
    complete_if_full(l, b);
}

_Noreturn void stop_as_deadlocked(launch *l) {
    diagnosis *d = &l->call->found.stop;
    diagnose(d, FLAW_BARRIER, 1, "it never ends: too few threads reach a barrier");
    for (const barrier *b = l->barriers; b < l->barriers + BARRIERS; b++)
        if (b->first != NULL) add_waiter(d, l, b);
    stop_launch(l);
}

/* An mbarrier's state is kept beside shared memory, since its eight bytes are opaque. */
static mbarrier *mbarrier_at(const step *s, uint64_t address) {
    launch *l = s->launch;
    for (mbarrier *m = l->mbarriers; m < l->mbarriers + l->mbarrier_count; m++)
        if (m->address == address) return m;
    if (!HAS(s->instruction, init)) {
        diagnose(stop_of(s), FLAW_BARRIER, 2, "it uses an mbarrier before it is initialised");
        add_step(stop_of(s), s, first_lane(s->active), "uses it");
        stop_launch(l);
    }
    if (l->mbarrier_count == MOST_MBARRIERS) stop_as_unsupported(s, "so many mbarriers");
    l->mbarriers[l->mbarrier_count].address = address;
    return &l->mbarriers[l->mbarrier_count++];
}

static void find_mbarriers(const step *s, int operand_index, request *r) {
    *r = (request){.active = s->active, sizeof(uint64_t), sizeof(uint64_t), LOADS};
    read_addresses(s, operand_index, HAS(s->instruction, shared), r);
    find_data(s, r);
}

static void arrive(const step *s, mbarrier *m, int count) {
    release_to(s->launch, s->warp, &m->releasing);
    m->pending -= count;
    if (m->pending > 0) return;
    m->released = m->releasing;
    m->pending = m->expected;
    m->phase++;
    m->ended_at = s->launch->now;
}

/* Once a thread has seen the phase end, the copies that signalled it have landed. */
static void end_signalling_copies(launch *l, mbarrier *m) {
    m->awaits_copies = false;
    for (warp *w = l->warps; w < l->warps + l->warp_count; w++) {
        int kept = 0;
        for (int n = 0; n < w->copy_count; n++) {
            const async_copy *c = &w->copies[n];
            if (c->signals == m && c->signalled_at < m->ended_at) {
                end_copy(l, c, c->signalled_at);
                continue;
            }
            m->awaits_copies |= c->signals == m;
            w->copies[kept++] = *c;
        }
        w->copy_count = kept;
    }
}

static bool has_phase_ended(const step *s, mbarrier *m, unsigned lane) {
    const uint32_t awaited = (uint32_t)operand_of(s, 2)[lane];
    const bool has_ended =
        HAS(s->instruction, parity) ? (awaited ^ m->phase) & 1 : awaited != m->phase;
    if (has_ended) acquire_from(s->warp, &m->released);
    if (has_ended && m->awaits_copies) end_signalling_copies(s->launch, m);
    return has_ended;
}

bool run_mbarrier(const step *s) {
    const instruction *i = s->instruction;
    if (HAS(i, inval)) return false;
    request r;
    find_mbarriers(s, !HAS(i, init), &r);
    bool waits = false;
    FOR_LANES(lane, s->active) {
        mbarrier *m = mbarrier_at(s, r.addresses[lane]);
        if (HAS(i, init)) {
            const int count = (uint16_t)operand_of(s, 1)[lane];
            *m = (mbarrier){m->address, count, count};
        } else if (HAS(i, test_wait)) {
            const bool has_ended = has_phase_ended(s, m, lane);
            operand_of(s, 0)[lane] = has_ended;
            waits |= !has_ended;
        } else {
            const int count = i->operand_count > 2 ? (uint16_t)operand_of(s, 2)[lane] : 1;
            operand_of(s, 0)[lane] = m->phase;
            if (HAS(i, arrive_drop)) m->expected -= count;
            arrive(s, m, count);
        }
    }
    return waits;
}

void arrive_after_copies(const step *s) {
    request r;
    find_mbarriers(s, 0, &r);
    warp *w = s->warp;
    for (int n = 0; n < w->copy_count; n++) {
        async_copy *c = &w->copies[n];
        if ((s->active >> c->lane & 1) == 0 || c->signals != NULL) continue;
        mbarrier *m = mbarrier_at(s, r.addresses[c->lane]);
        m->awaits_copies = true;
        c->signals = m;
        c->signalled_at = s->launch->now;
    }
    FOR_LANES(lane, s->active)
    arrive(s, mbarrier_at(s, r.addresses[lane]), HAS(s->instruction, noinc));
}
