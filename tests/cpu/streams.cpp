// The CUDA runtime's streams, events and launches. With CPU_GPU_REFUSES=N, the Nth launch is
// refused, and all after it. CPU_GPU_REFUSES_ONCE=N refuses that one alone.
#include "streams.h"

#include <chrono>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "context.h"
#include "graphs.h"
#include "machine.h"
#include "threads.h"

struct CUstream_st {
    bool hangs_if_destroyed = false; // with work in flight
};

// The place in a stream at which an event was recorded.
struct Mark {
    cudaStream_t stream;
    bool reached = false;
    uint64_t nanoseconds = 0;
};

struct CUevent_st {
    std::shared_ptr<Mark> latest = std::make_shared<Mark>(Mark{nullptr, true});
};

namespace {

constexpr size_t DEFAULT_SHARED_BYTES = size_t{48} << 10;

std::map<cudaStream_t, std::deque<std::function<void()>>> queues;
std::set<cudaEvent_t> events;
std::map<const void *, size_t> granted_shared_bytes;
cudaError_t fault = cudaSuccess; // as on a GPU, it lasts for the rest of the process

unsigned cluster_blocks(const cudaLaunchConfig_t &config) {
    for (unsigned i = 0; i < config.numAttrs; i++)
        if (config.attrs[i].id == cudaLaunchAttributeClusterDimension)
            return config.attrs[i].val.clusterDim.x;
    return 1;
}

bool starts_early(const cudaLaunchConfig_t &config) {
    for (unsigned i = 0; i < config.numAttrs; i++)
        if (config.attrs[i].id == cudaLaunchAttributeProgrammaticStreamSerialization) return true;
    return false;
}

bool fits(const cudaLaunchConfig_t &config, const void *kernel) {
    const dim3 grid = config.gridDim, block = config.blockDim;
    const unsigned threads = block.x * block.y * block.z;
    const size_t shared = config.dynamicSmemBytes;
    int most_cluster = 1;
    cudaOccupancyMaxPotentialClusterSize(&most_cluster, kernel, &config);
    return (int)cluster_blocks(config) <= most_cluster && grid.x > 0 && grid.y > 0 &&
           grid.y <= 65535 && threads > 0 && threads <= 1024 &&
           grid.x % cluster_blocks(config) == 0 &&
           (shared <= DEFAULT_SHARED_BYTES || shared <= granted_shared_bytes[kernel]);
}

void run_next(cudaStream_t stream) {
    const std::function<void()> work = std::move(queues[stream].front());
    queues[stream].pop_front();
    if (fault == cudaSuccess) work();
}

void run_up_to(const Mark &mark) {
    while (!mark.reached && fault == cudaSuccess) run_next(mark.stream);
}

} // namespace

void cpu::enqueue(cudaStream_t stream, std::function<void()> work) {
    if (!capture(stream, work)) queues[stream].push_back(std::move(work));
}

cudaError_t cpu::launch_kernel(const cudaLaunchConfig_t &config, const void *kernel,
                               const std::function<void()> &call) {
    if (has_run_out("CPU_GPU_REFUSES")) return cudaErrorLaunchOutOfResources;
    if (has_run_out("CPU_GPU_REFUSES_ONCE")) {
        unsetenv("CPU_GPU_REFUSES_ONCE");
        return cudaErrorLaunchOutOfResources;
    }
    if (const cudaError_t error = load_kernel(kernel); error != cudaSuccess) return error;
    const int code = gpu().code;
    if (code < 90 && starts_early(config)) abort_for_lack_of("programmatic dependent launch", 90);
    if (code < 90 && cluster_blocks(config) > 1) abort_for_lack_of("a cluster", 90);
    if (starts_early(config) && config.stream != nullptr) config.stream->hangs_if_destroyed = true;
    if (!fits(config, kernel)) return cudaErrorInvalidConfiguration;
    enqueue(config.stream, [=, blocks = cluster_blocks(config)] {
        target = code;
        if (!run_grid(config, blocks, call)) fault = cudaErrorLaunchTimeout;
    });
    return fault;
}

uint64_t cpu::nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

cudaError_t cudaFuncSetAttribute(const void *func, cudaFuncAttribute attr, int value) {
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize || value > cpu::gpu().shared_kib << 10)
        return cudaErrorInvalidValue;
    granted_shared_bytes[func] = value;
    return cpu::load_kernel(func);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned /*flags*/) {
    *pStream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    while (!queues[stream].empty()) run_next(stream);
    return fault;
}

// A GPU hangs only now and then: see can_start_early, in the library's launch.cuh.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (stream->hangs_if_destroyed && !queues[stream].empty()) fault = cudaErrorLaunchTimeout;
    cudaStreamSynchronize(stream);
    queues.erase(stream);
    delete stream;
    return fault;
}

cudaError_t cudaDeviceSynchronize() {
    for (const auto &queue : queues) cudaStreamSynchronize(queue.first);
    return fault;
}

cudaError_t cudaGetLastError() {
    return fault;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = new CUevent_st;
    events.insert(*event);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/) {
    return cudaEventCreate(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (cpu::capture_record(event, stream)) return fault;
    event->latest = std::make_shared<Mark>(Mark{stream});
    cpu::enqueue(stream, [mark = event->latest] { *mark = {nullptr, true, cpu::nanoseconds()}; });
    return fault;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    if (cpu::capture_wait(stream, event)) return fault;
    cpu::enqueue(stream, [mark = event->latest] { run_up_to(*mark); });
    return fault;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    run_up_to(*event->latest);
    return fault;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return event->latest->reached ? fault : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    *ms = (float)(end->latest->nanoseconds - start->latest->nanoseconds) * 1e-6f;
    return fault;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    events.erase(event);
    delete event;
    return fault;
}

void cpu::destroy_events() {
    while (!events.empty()) cudaEventDestroy(*events.begin());
}

void cpu::forget_granted_shared_memory() {
    granted_shared_bytes.clear();
}
