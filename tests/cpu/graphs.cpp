// A graph knows its nodes' dependencies, but runs the nodes in the order in which they were added.
#include "graphs.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "streams.h"

using Nodes = std::vector<cudaGraphNode_t>;

struct CUgraphNode_st {
    std::function<void()> work;
    Nodes dependencies;
};

struct CUuserObject_st {
    std::shared_ptr<void> reference;
};

struct CUgraph_st {
    std::vector<std::shared_ptr<CUgraphNode_st>> nodes;
    std::vector<std::shared_ptr<void>> user_objects;

    void run() const {
        for (const auto &node : nodes) node->work();
    }
};

struct CUgraphExec_st {
    CUgraph_st graph;
};

namespace {

// The position of a stream or an event in a capture.
struct Place {
    unsigned long long id;
    cudaGraph_t graph;
    Nodes dependencies;
};

std::map<cudaStream_t, Place> streams;
std::map<cudaEvent_t, Place> events;
unsigned long long captures;
cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

template <typename Key>
void forget(std::map<Key, Place> &places, cudaGraph_t graph) {
    for (auto place = places.begin(); place != places.end();)
        place = place->second.graph == graph ? places.erase(place) : std::next(place);
}

cudaGraphNode_t add_node(cudaGraph_t graph, CUgraphNode_st node) {
    return graph->nodes.emplace_back(std::make_shared<CUgraphNode_st>(std::move(node))).get();
}

cudaError_t list_dependencies(cudaGraphNode_t node, cudaGraphNode_t *found, size_t *count) {
    *count = std::min(*count, node->dependencies.size());
    std::copy_n(node->dependencies.begin(), *count, found);
    return cudaSuccess;
}

} // namespace

bool cpu::is_capturing(cudaStream_t stream) {
    return streams.count(stream) > 0;
}

bool cpu::capture(cudaStream_t stream, const std::function<void()> &work) {
    if (!is_capturing(stream)) return false;
    Place &place = streams[stream];
    place.dependencies = {add_node(place.graph, {work, place.dependencies})};
    return true;
}

bool cpu::capture_record(cudaEvent_t event, cudaStream_t stream) {
    events.erase(event);
    if (is_capturing(stream)) events[event] = streams[stream];
    return is_capturing(stream);
}

bool cpu::capture_wait(cudaStream_t stream, cudaEvent_t event) {
    if (events.count(event) == 0) return false;
    const Place &recorded = events[event];
    Nodes &nodes = streams.try_emplace(stream, recorded).first->second.dependencies;
    for (cudaGraphNode_t node : recorded.dependencies)
        if (std::find(nodes.begin(), nodes.end(), node) == nodes.end()) nodes.push_back(node);
    return true;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *pCaptureStatus) {
    *pCaptureStatus =
        cpu::is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus *captureStatus_out,
                                     unsigned long long *id_out, cudaGraph_t *graph_out,
                                     const cudaGraphNode_t **dependencies_out,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData ** /*edgeData_out*/,
#endif
                                     size_t *numDependencies_out) {
    if (cpu::is_capturing(stream)) {
        const Place &place = streams[stream];
        *id_out = place.id;
        *graph_out = place.graph;
        *dependencies_out = place.dependencies.data();
        *numDependencies_out = place.dependencies.size();
    }
    return cudaStreamIsCapturing(stream, captureStatus_out);
}

// It only ever sets them.
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *dependencies,
#if CUDART_VERSION >= 13000
                                                const cudaGraphEdgeData * /*dependencyData*/,
#endif
                                                size_t numDependencies, unsigned /*flags*/) {
    streams.at(stream).dependencies.assign(dependencies, dependencies + numDependencies);
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *pDependencies,
                                         cudaGraphEdgeData * /*edgeData*/,
                                         size_t *pNumDependencies) {
    return list_dependencies(node, pDependencies, pNumDependencies);
}
#elif CUDART_VERSION >= 12030
cudaError_t cudaGraphNodeGetDependencies_v2(cudaGraphNode_t node, cudaGraphNode_t *pDependencies,
                                            cudaGraphEdgeData * /*edgeData*/,
                                            size_t *pNumDependencies) {
    return list_dependencies(node, pDependencies, pNumDependencies);
}
#else
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *pDependencies,
                                         size_t *pNumDependencies) {
    return list_dependencies(node, pDependencies, pNumDependencies);
}
#endif

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    std::swap(*mode, capture_mode);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    if (cpu::is_capturing(stream)) return cudaErrorIllegalState;
    streams[stream] = {++captures, new CUgraph_st};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    if (!cpu::is_capturing(stream)) return cudaErrorIllegalState;
    *pGraph = streams[stream].graph;
    forget(streams, *pGraph);
    forget(events, *pGraph);
    return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned /*flags*/) {
    *pGraph = new CUgraph_st;
    return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *pGraphClone, cudaGraph_t originalGraph) {
    *pGraphClone = new CUgraph_st(*originalGraph);
    return cudaSuccess;
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                       const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                       cudaGraph_t childGraph) {
    *pGraphNode = add_node(graph, {[child = *childGraph] { child.run(); },
                                   {pDependencies, pDependencies + numDependencies}});
    return cudaSuccess;
}

// An object has one reference of its maker's, and one for each graph that retains it.
cudaError_t cudaUserObjectCreate(cudaUserObject_t *object_out, void *ptr, cudaHostFn_t destroy,
                                 unsigned /*initialRefcount*/, unsigned /*flags*/) {
    *object_out = new CUuserObject_st{{ptr, destroy}};
    return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                      unsigned /*count*/, unsigned /*flags*/) {
    graph->user_objects.push_back(object->reference);
    return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned /*count*/) {
    delete object;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
    *pGraphExec = new CUgraphExec_st{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    cpu::enqueue(stream, [graph = graphExec->graph] { graph.run(); });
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
