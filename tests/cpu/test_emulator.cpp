// The CPU emulator catches the races that it is there to catch.
#include "device/launch.cuh"
#include "device/sm90/ptx.cuh"
#include "expect.h"

namespace {

constexpr int THREADS = 64;

enum class Flaw : uint8_t { NONE, NO_BARRIER, NO_WAIT, NO_ARRIVAL };

// Each thread copies a float to shared memory, and then takes the one before its own.
__global__ void shift(const float *in, float *out, Flaw flaw) {
    auto *shared = (float *)dynamic_shared();
    cp_async<1>(&shared[threadIdx.x], &in[threadIdx.x]);
    cp_async_commit_group();
    if (flaw != Flaw::NO_WAIT) cp_async_wait_group<0>();
    if (flaw != Flaw::NO_BARRIER) __syncthreads();
    out[threadIdx.x] = shared[threadIdx.x > 0 ? threadIdx.x - 1 : 0];
}

__global__ void meet(Flaw flaw) {
    __shared__ Mbarrier barrier;
    if (threadIdx.x == 0) mbarrier_init(&barrier, THREADS);
    __syncthreads();
    if (flaw != Flaw::NO_ARRIVAL || threadIdx.x > 0) mbarrier_arrive(&barrier);
    mbarrier_wait(&barrier, 0);
}

bool shifts_right(Flaw flaw, bool reverse) {
    float in[THREADS], out[THREADS];
    for (int i = 0; i < THREADS; i++) in[i] = (float)i;
    cpu::reverse_order = reverse;
    bool right = launch(shift, {1, THREADS, nullptr, sizeof in}, in, out, flaw) == cudaSuccess &&
                 cudaDeviceSynchronize() == cudaSuccess;
    for (int i = 1; right && i < THREADS; i++) right = out[i] == in[i - 1];
    return right;
}

bool ends(Flaw flaw) {
    return launch(meet, {1, THREADS, nullptr}, flaw) == cudaSuccess &&
           cudaDeviceSynchronize() == cudaSuccess;
}

} // namespace

int main() {
    EXPECT(shifts_right(Flaw::NONE, false) && shifts_right(Flaw::NONE, true), "a right kernel");
    EXPECT(shifts_right(Flaw::NO_BARRIER, false), "forward order, which hides this race");
    EXPECT(!shifts_right(Flaw::NO_BARRIER, true), "reverse order, which shows it");
    EXPECT(!shifts_right(Flaw::NO_WAIT, false), "a copy that is not waited for");
    EXPECT(launch(meet, {dim3(1, 65536), THREADS, nullptr}, Flaw::NONE) != cudaSuccess,
           "a grid past the limit");
    EXPECT(launch(meet, {1, THREADS, nullptr, 1 << 20}, Flaw::NONE) != cudaSuccess,
           "too much shared memory");
    EXPECT(ends(Flaw::NONE), "a barrier that all reach");
    EXPECT(!ends(Flaw::NO_ARRIVAL), "a deadlock");
    return conclude();
}
