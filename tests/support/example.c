#include "example.h"

#include <math.h>
#include <stdlib.h>

example example_of(problem p) {
    const product_pair pair = pair_create(&p, draw_integer);
    return (example){pair, pair_answer(&pair)};
}

void example_destroy(const example *e) {
    pair_destroy(&e->pair);
    free(e->answer.at);
}

bool gpu_is_emulated(void) {
    int sm_count = 0;
    MUST(cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0));
    return sm_count <= 2;
}

rungs_handle handle_for(const char *kernel, cudaStream_t stream) {
    rungs_handle handle = NULL;
    MUST(rungs_create(&handle));
    MUST(rungs_set_stream(handle, stream));
    MUST(rungs_set_kernel(handle, kernel));
    return handle;
}

example example_for_split(void) {
    const int dim = gpu_is_emulated() ? 240 : 2048;
    return example_of((problem){{dim, dim, 200}, .alpha = 1});
}

problem exact_column_major(problem p) {
    p.row_major = false;
    p.alpha = p.alpha < 0 ? -2.0f : 1.0f;
    p.beta = roundf(p.beta);
    return p;
}

bool was_computed(const example *e, cudaStream_t stream) {
    const bool right = pair_holds(&e->pair, stream, &e->answer);
    const host_matrix *c = &e->pair.host[MATRIX_C];
    copy_floats(stream, e->pair.device[MATRIX_C], c->at, c->floats);
    return right;
}

bool has_begun(const example *e, cudaStream_t stream) {
    float first = 0;
    copy_floats(stream, &first, e->pair.device[MATRIX_C], 1);
    return !isnan(first);
}

blocker *hold_stream(cudaStream_t stream) {
    blocker *held = NULL;
    MUST(cudaHostAlloc((void **)&held, sizeof *held, cudaHostAllocMapped));
    *held = (blocker){0};
    MUST(block_stream(held, stream));
    return held;
}

bool release_stream(blocker *held, cudaStream_t stream) {
    held->released = 1;
    MUST(cudaStreamSynchronize(stream));
    const bool in_time = !held->timed_out;
    MUST(cudaFreeHost(held));
    return in_time;
}

gpu_filler fill_gpu(void) {
    gpu_filler filled = {0};
    MUST(cudaDeviceSynchronize());
    for (size_t bytes = (size_t)1 << 40;
         bytes >= 1 << 16 && filled.count < COUNT_OF(filled.blocks);) {
        if (cudaMalloc(&filled.blocks[filled.count], bytes) == cudaSuccess)
            filled.count++;
        else
            bytes /= 2;
    }
    cudaGetLastError();
    return filled;
}

void free_filler(const gpu_filler *filled) {
    for (int i = 0; i < filled->count; i++) MUST(cudaFree(filled->blocks[i]));
}

size_t free_bytes(void) {
    size_t available = 0, total = 0;
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemGetInfo(&available, &total));
    return available;
}
