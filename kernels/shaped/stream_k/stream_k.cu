// Stream-K (kernel.cuh) on Hopper, with rung 9's block.
#include "device/sm90/fp64_block.cuh"
#include "device/sm90/fp64_support.cuh"
#include "shaped/stream_k/kernel.cuh"

namespace stream_k {
namespace {

template <int VARIANT = 0>
cudaError_t run_variant(const rungs_problem *p, const rungs_gpu *gpu, cudaStream_t stream) {
    if constexpr (VARIANT + 1 < RUNGS_STREAM_K_VARIANTS)
        if (p->plan.variant > VARIANT) return run_variant<VARIANT + 1>(p, gpu, stream);
    constexpr rungs_tiling TILE = RUNGS_STREAM_K_TILINGS[VARIANT];
    using Block = Fp64Block<TILE.rows, TILE.cols>;
    static_assert(matches<Block>(TILE));
    return (is_plain(*p) ? run<Block, true> : run<Block, false>)(p, gpu, stream);
}

size_t bytes_for(const rungs_problem *p, const rungs_gpu *gpu) {
    return workspace_bytes<double>(RUNGS_STREAM_K_TILINGS[p->plan.variant], *p, *gpu);
}

} // namespace
} // namespace stream_k

RUNGS_KERNEL(stream_k) = {
    .name = "stream-k",
    .idea = "for part-empty waves and large batches: the last tiles' k is shared out evenly",
    .math = "fp64-sum",
    .takes_batches = true,
    .missing = missing_fp64_mma,
    .estimate = rungs_estimate_stream_k,
    .workspace_bytes = stream_k::bytes_for,
    .launch = stream_k::run_variant<>,
};
