// Waits for the caller's stream, but does not make that wait in turn.
#define TAKES_STREAM
#include "../parts.cuh"

void run(const Product &p) {
    static cudaStream_t own = new_stream(cudaStreamNonBlocking);
    make_wait(own, p.stream);
    launch_right(p, own);
}
