// Runs a grid on the CPU: one block, or cluster, after another, and within it, each thread until it
// waits. That is the most lopsided schedule a GPU could choose, so a missing barrier shows at once.
#pragma once
#include <cuda_runtime_api.h>
#include <deque>
#include <functional>
#include <vector>

inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;

namespace cpu {

// Whether threads and blocks run from last to first. Starts true if CPU_GPU_ORDER is "reverse".
// If that is "varying", it is true for every third launch, so that a race varies as on a GPU.
extern bool reverse_order;

// False if a block deadlocked.
bool run_grid(const cudaLaunchConfig_t &config, unsigned cluster_blocks,
              const std::function<void()> &kernel);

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

// The wgmmas that have not been waited for, in batches. The last batch is still open.
using Batch = std::vector<std::function<void()>>;
std::deque<Batch> &own_batches();

void *block_shared_memory();

// The same place in the dynamic shared memory of the cluster's block of this rank.
void *in_block(void *shared, int rank);

// Lets the other threads run for as long as `word` holds `value`.
void wait_while(const unsigned &word, unsigned value);
void sync_block();
void sync_warp();
void sync_cluster();

// Each lane of the warp shows a value, and may then read lanes[i], until it calls sync_warp.
const void *const *show_to_warp(const void *value);

} // namespace cpu
