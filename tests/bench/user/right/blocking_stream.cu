// CUDA itself keeps such a stream in order with the default one.
#include "../parts.cuh"

void run(const Product &p) {
    static cudaStream_t own = new_stream(cudaStreamDefault);
    launch_right(p, own);
}
