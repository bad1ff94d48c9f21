// Stream-K (kernel.cuh) for any GPU. It multiplies in plain FP32, with rung 7's main loop.
#include "device/fp32_block.cuh"
#include "shaped/stream_k/kernel.cuh"

namespace stream_k {
namespace {

constexpr rungs_tiling TILE = RUNGS_STREAM_K_FP32_TILING;

template <typename Layout>
using Block = Fp32Block<TILE.rows, TILE.cols, Layout>;

cudaError_t run_with_layout(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    return with_layout(*p, [&](auto layout) {
        static_assert(matches<Block<decltype(layout)>>(TILE));
        return run<Block<decltype(layout)>>(p, gpu, stream);
    });
}

size_t bytes_for(const rungs_problem *p, const rungs_gpu *gpu) {
    return workspace_bytes<float>(TILE, *p, *gpu);
}

} // namespace
} // namespace stream_k

RUNGS_KERNEL(stream_k_fp32) = {
    .name = "stream-k-fp32",
    .idea = "stream-k for any GPU, in plain FP32",
    .math = "fp32",
    .takes_batches = true,
    .estimate = rungs_estimate_stream_k_fp32,
    .workspace_bytes = stream_k::bytes_for,
    .launch = stream_k::run_with_layout,
};
