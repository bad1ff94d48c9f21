#include "threads.h"

#include <cstdlib>
#include <cstring>
#include <deque>

#include "fiber.h"

namespace cpu {
namespace {

constexpr unsigned WARP_SIZE = 32;

// As on a GPU, a thread that has ended no longer counts.
struct Rendezvous {
    unsigned members = 0, arrived = 0, round = 0;

    void release_if_complete() {
        if (arrived < members) return;
        arrived = 0;
        round++;
    }
    void meet() {
        const unsigned this_round = round;
        arrived++;
        release_if_complete();
        wait_while(round, this_round);
    }
    void leave() {
        members--;
        release_if_complete();
    }
};

struct Thread {
    uint3 index = {};
    Rendezvous *warp = nullptr;
    Fiber *fiber = nullptr;
    const unsigned *awaited = nullptr;
    unsigned while_value = 0;
    bool ended = false;
    CopyQueue copies;
};

struct Block {
    const std::function<void()> &kernel;
    void *shared = nullptr;
    Rendezvous all;
    std::vector<Rendezvous> warps;
    std::vector<Thread> threads;
};

// Never destroyed, since the fibers never return.
struct Pool {
    Fiber scheduler;
    std::deque<Fiber> fibers;
    std::vector<Fiber *> idle;
} &pool = *new Pool;

Block *block;
Thread *running;

[[noreturn]] void run_threads_for_ever() {
    for (;;) {
        block->kernel();
        running->ended = true;
        running->warp->leave();
        block->all.leave();
        pool.idle.push_back(running->fiber);
        running->fiber->switch_to(pool.scheduler);
    }
}

void resume(Thread &thread) {
    if (thread.fiber == nullptr) {
        if (pool.idle.empty()) pool.idle.push_back(&pool.fibers.emplace_back(run_threads_for_ever));
        thread.fiber = pool.idle.back();
        pool.idle.pop_back();
    }
    running = &thread;
    threadIdx = thread.index;
    pool.scheduler.switch_to(*thread.fiber);
}

uint3 nth_index(size_t nth, dim3 size) {
    if (reverse_order) nth = (size_t)size.x * size.y * size.z - 1 - nth;
    return {unsigned(nth % size.x), unsigned(nth / size.x % size.y),
            unsigned(nth / size.x / size.y)};
}

bool run_block(Block &b) {
    const unsigned count = blockDim.x * blockDim.y * blockDim.z;
    b.all = {count};
    b.warps.assign((count + WARP_SIZE - 1) / WARP_SIZE, {});
    b.threads.assign(count, {});
    for (unsigned nth = 0; nth < count; nth++) {
        Thread &thread = b.threads[nth];
        const uint3 at = thread.index = nth_index(nth, blockDim);
        thread.warp = &b.warps[((at.z * blockDim.y + at.y) * blockDim.x + at.x) / WARP_SIZE];
        thread.warp->members++;
    }
    block = &b;
    for (bool progress = true; progress;) {
        progress = false;
        for (Thread &thread : b.threads) {
            if (thread.ended || (thread.awaited && *thread.awaited == thread.while_value)) continue;
            resume(thread);
            progress = true;
        }
    }
    block = nullptr;
    return b.all.members == 0;
}

bool reverse_requested() {
    const char *order = getenv("CPU_GPU_ORDER");
    return order != nullptr && strcmp(order, "reverse") == 0;
}

} // namespace

bool reverse_order = reverse_requested();

bool run_grid(dim3 grid, dim3 block_size, size_t shared_bytes,
              const std::function<void()> &kernel) {
    gridDim = grid;
    blockDim = block_size;
    // Of exactly the size asked for, so that AddressSanitizer sees an overrun.
    std::vector<unsigned char> shared;
    Block b = {kernel};
    for (size_t nth = 0; nth < (size_t)grid.x * grid.y * grid.z; nth++) {
        blockIdx = nth_index(nth, grid);
        shared.assign(shared_bytes, 0xff); // NaNs
        b.shared = shared.data();
        if (!run_block(b)) return false;
    }
    return true;
}

CopyQueue &own_copies() {
    return running->copies;
}

void *block_shared_memory() {
    return block->shared;
}

void wait_while(const unsigned &word, unsigned value) {
    if (word != value) return;
    running->awaited = &word;
    running->while_value = value;
    running->fiber->switch_to(pool.scheduler);
}

void sync_block() {
    block->all.meet();
}

void sync_warp() {
    running->warp->meet();
}

} // namespace cpu
