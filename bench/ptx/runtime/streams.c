/* The runtime's streams and events. All work is done at once, so their order matters for one thing:
 * whether a launcher's work lies within the caller's stream. Vector clocks tell. */
#include <stdlib.h>

#include "ptx/runtime/runtime.h"

enum { LEGACY, PER_THREAD, CALLERS, FIRST_CREATED, SLOTS = 64 };

/* For each stream, the latest of its work that something comes after. */
typedef struct order {
    int64_t after[SLOTS];
} order;

struct CUstream_st {
    order order;
    int64_t last_work;
    bool is_non_blocking;
};

struct CUevent_st {
    order order;
    double seconds;
};

static struct CUstream_st streams[SLOTS];
static order host;
static int64_t work_count;
static struct {
    struct CUstream_st *stream; /* NULL outside a call */
    int64_t began;
} caller;

static struct CUstream_st *stream_of(cudaStream_t handle) {
    if (handle == NULL || handle == cudaStreamLegacy) return &streams[LEGACY];
    return handle == cudaStreamPerThread ? &streams[PER_THREAD] : handle;
}

static void join(order *to, const order *from) {
    for (int i = 0; i < SLOTS; i++)
        if (from->after[i] > to->after[i]) to->after[i] = from->after[i];
}

/* The legacy stream and the blocking ones wait for each other. */
static struct CUstream_st *enqueue(cudaStream_t handle) {
    struct CUstream_st *s = stream_of(handle);
    join(&s->order, &host);
    if (!s->is_non_blocking) join(&s->order, &streams[LEGACY].order);
    for (int i = 0; i < SLOTS && s == &streams[LEGACY]; i++)
        if (!streams[i].is_non_blocking) join(&s->order, &streams[i].order);
    return s;
}

static void report(const char *facts) {
    diagnosis *d = &current_call.found.stream;
    if (d->flaw == FLAW_NONE) diagnose_stream(d, facts, caller.stream != &streams[LEGACY]);
}

void queue_work(cudaStream_t stream) {
    struct CUstream_st *s = enqueue(stream);
    s->last_work = s->order.after[s - streams] = ++work_count;
    if (caller.stream != NULL && s->order.after[caller.stream - streams] < caller.began)
        report("its work is not queued on the stream that it was given");
}

void begin_stream_order(cudaStream_t callers) {
    cudaDeviceSynchronize();
    caller.stream = NULL;
    queue_work(callers);
    caller.stream = stream_of(callers);
    caller.began = work_count;
}

void end_stream_order(void) {
    const order *at_end = &enqueue(caller.stream)->order;
    for (int i = 0; i < SLOTS; i++)
        if (streams[i].last_work > at_end->after[i])
            report("its work goes on after the stream that it was given has finished");
    caller.stream = NULL;
}

/* Slots are taken in turn, and never given back. Two streams that share one only look ordered. */
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    static int created;
    *pStream = &streams[FIRST_CREATED + created++ % (SLOTS - FIRST_CREATED)];
    (*pStream)->is_non_blocking = flags == cudaStreamNonBlocking;
    return cudaSuccess;
}

cudaStream_t callers_stream(void) {
    streams[CALLERS].is_non_blocking = true;
    return &streams[CALLERS];
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
    return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    (void)priority;
    return cudaStreamCreateWithFlags(pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    (void)stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    join(&host, &enqueue(stream)->order);
    return sticky_error();
}

cudaError_t cudaDeviceSynchronize(void) {
    for (int i = 0; i < SLOTS; i++) join(&host, &streams[i].order);
    return sticky_error();
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)flags;
    join(&enqueue(stream)->order, &event->order);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = allocate_zeros(1, sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    (void)flags;
    return cudaEventCreate(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    *event = (struct CUevent_st){enqueue(stream)->order, seconds_now()};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    join(&host, &event->order);
    return sticky_error();
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    *ms = (float)(1e3 * (end->seconds - start->seconds));
    return cudaSuccess;
}
