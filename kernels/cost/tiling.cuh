// A kernel's table of tile sizes. Large tiles spend more of their issue slots on
// arithmetic, and small ones leave fewer SMs idle.
#pragma once
#include "cost/tiles.h"
#include "device/plain.cuh"
#include "device/sm90/shared_support.cuh"
#include "device/tile_scheduler.cuh"

struct Tiling {
    rungs_tiling tile;
    void (*kernel)(rungs_problem);
    void (*fused_kernel)(rungs_problem); // for a product that is not plain, if the model takes any
};

// For a block that has its SM to itself. B is the type of its shared memory, and has the tile's
// size.
template <typename B, int BLOCK_K = 32>
constexpr Tiling tiling(void (*kernel)(rungs_problem), double speed,
                        void (*fused_kernel)(rungs_problem) = nullptr) {
    static_assert(sizeof(B) <= HOPPER_SHARED_BYTES);
    return {{B::BLOCK_M, B::BLOCK_N, BLOCK_K, 1, sizeof(B), speed}, kernel, fused_kernel};
}

// A row of the table is any struct with a rungs_tiling named `tile`. Its index is the plan's
// variant.
template <typename Row, int COUNT>
constexpr rungs_model tiled_model(const char *name, const Row (&table)[COUNT]) {
    return {name, &rungs_tiled_formula, &table[0].tile, COUNT, sizeof(Row)};
}

// For a kernel that stores C with a WarpTile or an Fp64Tile, which apply the bias and activation.
constexpr rungs_model with_fused_epilogue(rungs_model model) {
    model.fuses_epilogue = true;
    return model;
}

inline cudaError_t launch_persistent(const Tiling &with, int threads, const rungs_problem &p,
                                     const rungs_gpu &gpu, cudaStream_t stream) {
    const rungs_tiling &tile = with.tile;
    const int tiles = ceil_div(p.m, tile.rows) * ceil_div(p.n, tile.cols),
              sms = gpu.multiprocessors;
    const int blocks =
        min(tiles, sms * waves_of_blocks((double)tiles / sms, tile.rows * tile.cols, p.k, gpu));
    return launch(is_plain(p) ? with.kernel : with.fused_kernel,
                  {dim3(blocks), dim3(threads), stream, tile.shared_bytes}, p);
}
