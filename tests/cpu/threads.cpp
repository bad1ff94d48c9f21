#include "threads.h"

#include <cassert>
#include <cstdlib>
#include <cstring>
#include <memory>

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

struct Warp : Rendezvous {
    const void *shown[WARP_SIZE] = {};
};

struct Block {
    uint3 index = {};
    std::unique_ptr<char, decltype(&free)> shared = {nullptr, free};
    Rendezvous all;
    std::vector<Warp> warps;
};

struct Thread {
    uint3 index = {};
    unsigned lane = 0;
    Warp *warp = nullptr;
    Block *block = nullptr;
    Fiber *fiber = nullptr;
    const unsigned *awaited = nullptr;
    unsigned while_value = 0;
    bool ended = false;
    CopyQueue copies;
    std::unique_ptr<std::deque<Batch>> batches; // made on first use, since few threads need it
};

// Without the launch attribute, a cluster is one block.
struct Cluster {
    const std::function<void()> &kernel;
    std::vector<Block> blocks;
    Rendezvous all;
    std::vector<Thread> threads;
};

// Never destroyed, since the fibers never return.
struct Pool {
    Fiber scheduler;
    std::deque<Fiber> fibers;
    std::vector<Fiber *> idle;
} &pool = *new Pool;

Cluster *cluster;
Thread *running;

[[noreturn]] void run_threads_for_ever() {
    for (;;) {
        cluster->kernel();
        running->ended = true;
        running->warp->leave();
        running->block->all.leave();
        cluster->all.leave();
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
    blockIdx = thread.block->index;
    pool.scheduler.switch_to(*thread.fiber);
}

uint3 nth_index(size_t nth, dim3 size) {
    if (reverse_order) nth = (size_t)size.x * size.y * size.z - 1 - nth;
    return {unsigned(nth % size.x), unsigned(nth / size.x % size.y),
            unsigned(nth / size.x / size.y)};
}

// Of exactly the size asked for, so that AddressSanitizer sees an overrun.
char *allocate_shared(size_t bytes) {
    void *memory = nullptr;
    if (bytes == 0) return nullptr;
    if (posix_memalign(&memory, 1024, bytes) != 0) abort();
    return (char *)memset(memory, 0xff, bytes); // NaNs
}

void add_block(Cluster &c, uint3 index, size_t shared_bytes) {
    const unsigned count = blockDim.x * blockDim.y * blockDim.z;
    Block &b = c.blocks[index.x % c.blocks.size()];
    b.index = index;
    b.shared.reset(allocate_shared(shared_bytes));
    b.all = {count};
    b.warps.assign((count + WARP_SIZE - 1) / WARP_SIZE, {});
    c.all.members += count;
    for (unsigned nth = 0; nth < count; nth++) {
        const uint3 at = nth_index(nth, blockDim);
        const unsigned flat = (at.z * blockDim.y + at.y) * blockDim.x + at.x;
        c.threads.push_back({at, flat % WARP_SIZE, &b.warps[flat / WARP_SIZE], &b});
        b.warps[flat / WARP_SIZE].members++;
    }
}

bool run_cluster(Cluster &c) {
    cluster = &c;
    for (bool progress = true; progress;) {
        progress = false;
        for (Thread &thread : c.threads) {
            if (thread.ended || (thread.awaited && *thread.awaited == thread.while_value)) continue;
            resume(thread);
            progress = true;
        }
    }
    cluster = nullptr;
    c.threads.clear();
    return c.all.members == 0;
}

bool order_is(const char *name) {
    const char *order = getenv("CPU_GPU_ORDER");
    return order != nullptr && strcmp(order, name) == 0;
}

} // namespace

bool reverse_order = order_is("reverse");

bool run_grid(const cudaLaunchConfig_t &config, unsigned cluster_blocks,
              const std::function<void()> &kernel) {
    static const bool order_varies = order_is("varying");
    static unsigned launches;
    if (order_varies) reverse_order = launches++ % 3 == 0;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    Cluster c = {kernel, std::vector<Block>(cluster_blocks)};
    for (size_t nth = 0; nth < (size_t)gridDim.x * gridDim.y * gridDim.z; nth++) {
        add_block(c, nth_index(nth, gridDim), config.dynamicSmemBytes);
        if ((nth + 1) % cluster_blocks == 0 && !run_cluster(c)) return false;
    }
    return true;
}

CopyQueue &own_copies() {
    return running->copies;
}

std::deque<Batch> &own_batches() {
    if (running->batches == nullptr) running->batches = std::make_unique<std::deque<Batch>>(1);
    return *running->batches;
}

void *block_shared_memory() {
    return running->block->shared.get();
}

void *in_block(void *shared, int rank) {
    const Block &other = cluster->blocks.at(rank);
    assert(other.all.members > 0); // a block that has ended has no shared memory
    return other.shared.get() + ((char *)shared - running->block->shared.get());
}

void wait_while(const unsigned &word, unsigned value) {
    if (word != value) return;
    running->awaited = &word;
    running->while_value = value;
    running->fiber->switch_to(pool.scheduler);
}

void sync_block() {
    running->block->all.meet();
}

void sync_warp() {
    running->warp->meet();
}

void sync_cluster() {
    cluster->all.meet();
}

const void *const *show_to_warp(const void *value) {
    running->warp->shown[running->lane] = value;
    sync_warp();
    return running->warp->shown;
}

} // namespace cpu
