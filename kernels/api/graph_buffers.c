#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "api/graph_buffers.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "api/capture.h"
#include "api/cuda_context.h"

struct rungs_graph_buffer {
    rungs_graph_buffer *next;
    void *memory;
    size_t bytes;
    cudaGraphNode_t last_use; /* NULL while it is taken, or if no one node ends that use */
};

/* What one capture owns on one device. */
typedef struct graph_memory {
    struct graph_memory *next;
    unsigned long long capture_id;
    rungs_cuda_context context;
    rungs_graph_buffer *buffers;
    _Atomic bool is_destroyed;
} graph_memory;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static graph_memory *graphs;
static _Atomic bool any_destroyed;

/* CUDA calls this once the graph, its clones, its executables and their launches are all gone. It
 * may not call CUDA, so the memory is left for a later call to free. */
static void note_destroyed(void *graph) {
    ((graph_memory *)graph)->is_destroyed = true;
    any_destroyed = true;
}

/* That call may come after the program has unloaded the library, or a plugin that holds it. */
static void stay_loaded(void) {
    static _Atomic bool is_pinned;
    Dl_info place;
    if (!is_pinned && dladdr((const void *)&graphs, &place) != 0)
        dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    is_pinned = true;
}

static cudaError_t add_graph(const rungs_capture *capture, rungs_cuda_context context,
                             graph_memory **added) {
    graph_memory *graph = malloc(sizeof *graph);
    if (graph == NULL) return cudaErrorMemoryAllocation;
    *graph = (graph_memory){graphs, .context = context};
    cudaUserObject_t object = NULL;
    cudaError_t error =
        cudaUserObjectCreate(&object, graph, note_destroyed, 1, cudaUserObjectNoDestructorSync);
    if (error != cudaSuccess) {
        free(graph);
        return error;
    }
    graphs = *added = graph;
    error = cudaGraphRetainUserObject(capture->graph, object, 1, 0);
    if (error == cudaSuccess) graph->capture_id = capture->id;
    cudaUserObjectRelease(object, 1);
    return error;
}

static cudaError_t find_graph(const rungs_capture *capture, graph_memory **graph) {
    rungs_cuda_context context;
    const cudaError_t error = rungs_current_context(&context);
    if (error != cudaSuccess) return error;
    for (*graph = graphs; *graph != NULL; *graph = (*graph)->next)
        if ((*graph)->capture_id == capture->id && (*graph)->context.id == context.id)
            return cudaSuccess;
    return add_graph(capture, context, graph);
}

/* Memory from cudaMalloc could only be freed by waiting for the whole GPU. This comes from a stream
 * that has no other work, so there is nothing to wait for now either. */
static cudaError_t allocate(void **memory, size_t bytes) {
    cudaStream_t stream = NULL;
    cudaError_t error = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (error != cudaSuccess) return error;
    error = cudaMallocAsync(memory, bytes, stream);
    if (error == cudaSuccess) error = cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    return error;
}

static cudaError_t add_buffer(graph_memory *graph, size_t bytes, rungs_graph_buffer **added) {
    rungs_graph_buffer *buffer = malloc(sizeof *buffer);
    if (buffer == NULL) return cudaErrorMemoryAllocation;
    *buffer = (rungs_graph_buffer){graph->buffers, .bytes = bytes};
    const cudaError_t error = allocate(&buffer->memory, bytes);
    if (error != cudaSuccess) {
        free(buffer);
        return error;
    }
    graph->buffers = *added = buffer;
    return cudaSuccess;
}

/* A product may use a buffer again only if the graph runs it after that buffer's last use. */
typedef struct search {
    const graph_memory *graph;
    size_t bytes;
    rungs_graph_buffer *found;
    size_t outgrown_bytes; /* of the largest free buffer that is too small */
} search;

static bool frees_a_buffer(cudaGraphNode_t node, void *state) {
    search *s = state;
    for (rungs_graph_buffer *buffer = s->graph->buffers; buffer != NULL; buffer = buffer->next) {
        if (buffer->last_use != node) continue;
        if (buffer->bytes >= s->bytes)
            s->found = buffer;
        else if (buffer->bytes > s->outgrown_bytes)
            s->outgrown_bytes = buffer->bytes;
    }
    return s->found != NULL;
}

static cudaError_t take(const rungs_capture *capture, size_t bytes, rungs_graph_buffer **taken) {
    graph_memory *graph = NULL;
    const cudaError_t error = find_graph(capture, &graph);
    if (error != cudaSuccess) return error;
    search s = {graph, bytes};
    if (graph->buffers != NULL) rungs_search_ancestors(capture, frees_a_buffer, &s);
    if (s.found != NULL) {
        s.found->last_use = NULL;
        *taken = s.found;
        return cudaSuccess;
    }
    /* A buffer that is too small cannot be freed while the graph lives, so grow geometrically. */
    const size_t step = s.outgrown_bytes + s.outgrown_bytes / 2;
    return add_buffer(graph, step > bytes ? step : bytes, taken);
}

cudaError_t rungs_take_graph_buffer(size_t bytes, cudaStream_t stream, rungs_graph_buffer **taken,
                                    void **memory) {
    rungs_capture capture;
    cudaError_t error = rungs_query_capture(stream, &capture);
    if (error != cudaSuccess) return error;
    stay_loaded();
    pthread_mutex_lock(&lock);
    error = take(&capture, bytes, taken);
    pthread_mutex_unlock(&lock);
    if (error == cudaSuccess) *memory = (*taken)->memory;
    return error;
}

cudaError_t rungs_return_graph_buffer(rungs_graph_buffer *taken, cudaStream_t stream) {
    rungs_capture capture;
    const cudaError_t error = rungs_query_capture(stream, &capture);
    if (error != cudaSuccess || capture.dependency_count != 1) return error;
    pthread_mutex_lock(&lock);
    taken->last_use = capture.dependencies[0];
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

static void free_buffers(graph_memory *graph) {
    while (graph->buffers != NULL) {
        rungs_graph_buffer *buffer = graph->buffers;
        graph->buffers = buffer->next;
        cudaFree(buffer->memory);
        free(buffer);
    }
}

/* cudaDeviceReset frees no buffer and calls no destructor, though one may still come later. */
void rungs_free_unused_graph_buffers(void) {
    pthread_mutex_lock(&lock);
    any_destroyed = false;
    for (graph_memory **link = &graphs; *link != NULL;) {
        graph_memory *graph = *link;
        const bool is_destroyed = graph->is_destroyed;
        if (is_destroyed || !rungs_context_exists(&graph->context)) free_buffers(graph);
        if (is_destroyed) {
            *link = graph->next;
            free(graph);
        } else {
            link = &graph->next;
        }
    }
    pthread_mutex_unlock(&lock);
}

bool rungs_any_graph_destroyed(void) {
    return any_destroyed;
}
