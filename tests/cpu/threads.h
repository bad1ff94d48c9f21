// Runs a grid on the CPU: one block after another, and within a block, each thread until it waits.
// That is the most lopsided schedule a GPU could choose, so a missing barrier shows at once.
#pragma once
#include <functional>
#include <vector>
#include <vector_types.h>

inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;

namespace cpu {

// Whether threads and blocks run from last to first. Starts true if CPU_GPU_ORDER is "reverse".
extern bool reverse_order;

// False if a block deadlocked.
bool run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &kernel);

// The rest is for the running thread.

// An asynchronous copy of one float that has not landed yet.
struct Copy {
    float *to;
    float value;
    int group;
};

struct CopyQueue {
    std::vector<Copy> in_flight;
    int open_group = 0;
};

CopyQueue &own_copies();
void *block_shared_memory();

// Lets the other threads run for as long as `word` holds `value`.
void wait_while(const unsigned &word, unsigned value);
void sync_block();
void sync_warp();

} // namespace cpu
