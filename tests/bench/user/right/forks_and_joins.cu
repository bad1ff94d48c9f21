// Works on a stream of its own, in order with the caller's.
#define TAKES_STREAM
#include "../parts.cuh"

void run(const Product &p) {
    static cudaStream_t own = new_stream(cudaStreamNonBlocking);
    make_wait(own, p.stream);
    launch_right(p, own);
    make_wait(p.stream, own);
}
