#include "graphs.h"

#include <map>
#include <utility>
#include <vector>

#include "streams.h"

struct CUgraph_st {
    std::vector<std::function<void()>> steps;
};

struct CUgraphExec_st {
    CUgraph_st graph;
};

namespace {

std::map<cudaStream_t, CUgraph_st> captures;
cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

} // namespace

bool cpu::is_capturing(cudaStream_t stream) {
    return captures.count(stream) > 0;
}

bool cpu::capture(cudaStream_t stream, const std::function<void()> &work) {
    if (!is_capturing(stream)) return false;
    captures[stream].steps.push_back(work);
    return true;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *pCaptureStatus) {
    *pCaptureStatus =
        cpu::is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    std::swap(*mode, capture_mode);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    return captures.try_emplace(stream).second ? cudaSuccess : cudaErrorIllegalState;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    if (!cpu::is_capturing(stream)) return cudaErrorIllegalState;
    *pGraph = new CUgraph_st(std::move(captures.extract(stream).mapped()));
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
    *pGraphExec = new CUgraphExec_st{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    for (const auto &step : graphExec->graph.steps) cpu::enqueue(stream, step);
    return cudaGetLastError();
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    delete graphExec;
    return cudaSuccess;
}
