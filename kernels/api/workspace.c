#include "api/workspace.h"

#include "api/capture.h"

cudaError_t rungs_take_lease(rungs_workspace *from, size_t bytes, int device, cudaStream_t stream,
                             rungs_lease *lease) {
    *lease = (rungs_lease){.memory = from->supplied};
    if (rungs_any_graph_destroyed()) {
        const enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
        rungs_free_unused_graph_buffers();
        swap_capture_mode(mode);
    }
    if (bytes == 0) return cudaSuccess;
    if (from->supplied != NULL)
        return bytes <= from->supplied_bytes ? cudaSuccess : cudaErrorMemoryAllocation;

    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t error = cudaStreamIsCapturing(stream, &capture);
    if (error != cudaSuccess) return error;
    from->was_used = true;
    const enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    if (capture == cudaStreamCaptureStatusNone)
        error = rungs_take_stream_buffer(&from->buffers, bytes, device, stream, &lease->of_stream,
                                         &lease->memory);
    else
        error = rungs_take_graph_buffer(bytes, stream, &lease->of_graph, &lease->memory);
    swap_capture_mode(mode);
    return error;
}

cudaError_t rungs_end_lease(const rungs_lease *lease, cudaStream_t stream) {
    if (lease->of_graph != NULL) return rungs_return_graph_buffer(lease->of_graph, stream);
    if (lease->of_stream == NULL) return cudaSuccess;
    const enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t error = rungs_return_stream_buffer(lease->of_stream, stream);
    swap_capture_mode(mode);
    return error;
}

void rungs_free_buffers(rungs_workspace *workspace) {
    /* With nothing to free, this must not start CUDA up. */
    if (!workspace->was_used && !rungs_any_graph_destroyed()) return;
    const enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    rungs_free_stream_buffers(&workspace->buffers);
    rungs_free_unused_graph_buffers();
    swap_capture_mode(mode);
}
