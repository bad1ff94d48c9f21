// The split's first kernel: scales each row of A and column of B, and writes each float as two
// halves. It deals with transposes, edges and alignment, so that the product need not. A block
// takes up to 8 whole rows, finds their largest magnitudes, and splits them while most are still on
// chip.
#include <cuda_fp16.h>

#include "device/elements.cuh"
#include "device/sm90/ptx.cuh"
#include "split/power.cuh"
#include "split/workspace.cuh"

namespace split {
namespace {

// Four lanes take one step of a row, and hold a batch of steps. With 8 rows, that is a warp to a
// step.
constexpr int MOST_WARPS = 16, BATCH_STEPS = 8;

struct Params {
    rungs_problem p;
    Workspace w;
    int a_row_bits, b_row_bits; // a block takes 2^bits rows
    bool has_shared_batch;
};

// The 8 floats whose halves make one chunk: 4 from each half of the step, so that a row's lanes
// read neighbouring floats. The order of k is free, since A and B get the same one.
struct EightFloats {
    float4 vectors[2];

    __device__ float &operator[](int j) { return ((float *)vectors)[j]; }
    __device__ float operator[](int j) const { return ((const float *)vectors)[j]; }
};

// Reads one lane's floats of a row, step by step.
struct RowReader {
    const float *first;
    int64_t stride, length; // from `first` on
    bool vectorized;

    __device__ RowReader(const Operand &x, int row, int first_k)
        : first(address(x, row, first_k)), stride(x.k_contiguous ? 1 : x.ld),
          length(row < x.side ? x.k - first_k : 0),
          vectorized(x.k_contiguous && rows_aligned(x.data, x.ld)) {}

    __device__ EightFloats load(int step) const {
        constexpr int GAP = BLOCK_K / 2;
        const int64_t q = (int64_t)step * BLOCK_K;
        const int left = (int)max(min(length - q, int64_t{BLOCK_K}), int64_t{0});
        const float *from = first + q * stride;
        if (vectorized && left >= GAP + 4)
            return {{*(const float4 *)from, *(const float4 *)(from + GAP)}};
        EightFloats floats;
#pragma unroll
        for (int j = 0; j < 8; j++) {
            floats[j] = j / 4 * GAP + j % 4 < left ? load_with_l2_prefetch(from) : 0.0f;
            from = opaque(from + (j == 3 ? GAP - 3 : 1) * stride);
        }
        return floats;
    }
};

// A row too long for the registers keeps one more batch here, if the GPU has room. Earlier batches
// are read twice.
struct SharedBatch {
    float4 vectors[BATCH_STEPS][2][32 * MOST_WARPS];

    __device__ void put(const EightFloats (&held)[BATCH_STEPS]) {
#pragma unroll
        for (int j = 0; j < 2 * BATCH_STEPS; j++)
            vectors[j / 2][j % 2][threadIdx.x] = held[j / 2].vectors[j % 2];
    }
    __device__ void take(EightFloats (&held)[BATCH_STEPS]) const {
#pragma unroll
        for (int j = 0; j < 2 * BATCH_STEPS; j++)
            held[j / 2].vectors[j % 2] = vectors[j / 2][j % 2][threadIdx.x];
    }
};

// As integers, magnitudes keep their order, and Inf and NaN come above all the rest.
constexpr unsigned INFINITE_BITS = 0x7f800000;

__device__ unsigned largest_bits(const EightFloats (&held)[BATCH_STEPS]) {
    unsigned largest = 0;
#pragma unroll
    for (int j = 0; j < 8 * BATCH_STEPS; j++)
        largest = max(largest, __float_as_uint(held[j / 8][j % 8]) & 0x7fffffff);
    return largest;
}

// Writes the high and low chunks, and returns how many of the floats are tiny.
__device__ unsigned split_floats(const EightFloats &floats, const PowerOfTwo &scale, uint4 &high,
                                 uint4 &low) {
    alignas(16) __half2 highs[4], lows[4];
    unsigned tiny = 0;
#pragma unroll
    for (int j = 0; j < 8; j += 2) {
        const float x = scale.times(floats[j]), y = scale.times(floats[j + 1]);
        tiny += (floats[j] != 0 && fabsf(x) < TINY) + (floats[j + 1] != 0 && fabsf(y) < TINY);
        highs[j / 2] = __floats2half2_rn(x, y);
        const float2 kept = __half22float2(highs[j / 2]);
        lows[j / 2] = __floats2half2_rn((x - kept.x) * LOW_SCALE, (y - kept.y) * LOW_SCALE);
    }
    high = *(const uint4 *)highs;
    low = *(const uint4 *)lows;
    return tiny;
}

__device__ void pack_rows(const Operand &x, const Packed &packed, int block, int row_bits,
                          int steps, bool has_shared_batch) {
    __shared__ unsigned tops[ATOM_ROWS];
    __shared__ unsigned long long tiny_counts[ATOM_ROWS];
    const int quad = (int)threadIdx.x / 4, chunk = (int)threadIdx.x % 4;
    const int own_step = quad >> row_bits, steps_at_once = (int)blockDim.x / 4 >> row_bits;
    const int row = (block << row_bits) + quad - (own_step << row_bits);
    const int atom = int((unsigned)row / ATOM_ROWS), i = int((unsigned)row % ATOM_ROWS);
    if (threadIdx.x < ATOM_ROWS) tiny_counts[threadIdx.x] = tops[threadIdx.x] = 0;
    __syncthreads();

    const RowReader reader(x, row, 4 * chunk);
    EightFloats held[BATCH_STEPS];
    const auto hold = [&](int batch) {
#pragma unroll
        for (int h = 0; h < BATCH_STEPS; h++)
            held[h] = reader.load((batch * BATCH_STEPS + h) * steps_at_once + own_step);
    };
    const int batches = ceil_div(steps, BATCH_STEPS * steps_at_once);
    const int in_shared = has_shared_batch ? batches - 2 : -1;
    const int last_read_twice = batches - 2 - (int)has_shared_batch;
    unsigned top = 0;
#pragma unroll 1
    for (int batch = 0; batch < batches; batch++) {
        hold(batch);
        top = max(top, largest_bits(held));
        if (batch == in_shared) ((SharedBatch *)dynamic_shared())->put(held);
    }
    atomicMax(&tops[i], top);
    __syncthreads();
    top = tops[i];
    const bool finite = top < INFINITE_BITS;
    const int shift = finite && top > 0 ? TOP_EXPONENT - ilogbf(__uint_as_float(top)) : 0;

    // Backwards, since the last batch is still held, and later ones are the likelier to be in L2.
    unsigned tiny = 0;
#pragma unroll 1
    for (int batch = batches - 1; batch >= 0; batch--) {
        if (batch == in_shared) ((const SharedBatch *)dynamic_shared())->take(held);
        if (batch <= last_read_twice) hold(batch);
#pragma unroll
        for (int h = 0; h < BATCH_STEPS; h++) {
            const int step = (batch * BATCH_STEPS + h) * steps_at_once + own_step;
            if (step >= steps) break;
            uint4 *chunks = packed.atom(step, atom)->chunks[i];
            tiny += split_floats(held[h], power_of_two(shift), chunks[chunk ^ i],
                                 chunks[(LOW_CHUNKS + chunk) ^ i]);
        }
    }
    if (tiny > 0) atomicAdd(&tiny_counts[i], (unsigned long long)tiny);
    __syncthreads();

    // No sum compares as at least NaN, so all outputs of a row with Inf or NaN are recomputed.
    const float error_bound = finite ? bound_per_tiny(x.k) * (float)tiny_counts[i] : NAN;
    if (own_step == 0 && chunk == 0) packed.scalings[row] = {shift, GUARDED ? error_bound : 0};
}

__host__ __device__ int blocks_of(const Packed &x, int row_bits) {
    return x.atom_count * ATOM_ROWS >> row_bits;
}

__global__ __launch_bounds__(32 * MOST_WARPS) void split_pack(Params params) {
    const Workspace &w = params.w;
    if (TARGET_IS_HOPPER) launch_dependents();
    if (blockIdx.x == 0) {
        if (threadIdx.x == 0) *w.counts = {};
#pragma unroll 1
        for (int i = (int)threadIdx.x; i < w.waves; i += (int)blockDim.x) w.wave_scores[i] = 0;
    }
    const int block = (int)blockIdx.x, of_b = blocks_of(w.b, params.b_row_bits);
    const bool is_b = block < of_b;
    pack_rows(is_b ? operand_b(params.p) : operand_a(params.p), is_b ? Packed(w.b) : Packed(w.a),
              is_b ? block : block - of_b, is_b ? params.b_row_bits : params.a_row_bits, w.steps,
              params.has_shared_batch);
}

int steps_of_batch(int warps, int row_bits) {
    return BATCH_STEPS * (warps * 32 / 4 >> row_bits);
}

// A block takes fewer rows if that keeps them in its registers. Where k is not contiguous it
// cannot, since 8 rows then share each 32-byte sector.
int row_bits_for(const Operand &x, int steps) {
    int bits = 3;
    while (x.k_contiguous && bits > 0 && steps > steps_of_batch(MOST_WARPS, bits)) bits--;
    return bits;
}

} // namespace

cudaError_t pack(const rungs_problem &p, const Workspace &w, const rungs_gpu &gpu,
                 cudaStream_t stream) {
    const int warps = min(ceil_div(w.steps, BATCH_STEPS), MOST_WARPS);
    const int of_a = row_bits_for(operand_a(p), w.steps),
              of_b = row_bits_for(operand_b(p), w.steps);
    const bool has_shared_batch = w.steps > steps_of_batch(warps, max(of_a, of_b)) &&
                                  gpu.shared_bytes > (int)sizeof(SharedBatch);
    const size_t shared_bytes = has_shared_batch ? sizeof(SharedBatch) : 0;
    const dim3 grid(blocks_of(w.a, of_a) + blocks_of(w.b, of_b));
    return launch(split_pack, {grid, dim3(32 * warps), stream, shared_bytes},
                  Params{p, w, of_a, of_b, has_shared_batch});
}

} // namespace split
