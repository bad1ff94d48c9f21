// Loading a tile of A or B into registers, and later storing it to shared memory. It needs no
// cp.async, and can transpose a tile although it reads 16 bytes at a time.
#pragma once
#include "device/elements.cuh"
#include "device/launch.cuh"
#include "device/ptx.cuh"

// A tile in shared memory, with m or n contiguous. To transpose a float4, a thread writes to four
// rows, and the next thread to the next four. The padding puts those in different banks.
template <int BLOCK_MN, int BLOCK_K>
struct alignas(16) PaddedTile {
    static constexpr int LANES_ALONG_K = BLOCK_K < 32 ? BLOCK_K / 4 : 8;
    struct {
        float rows[4][BLOCK_MN], padding[32 / LANES_ALONG_K];
    } groups[BLOCK_K / 4];

    // The row `first + q`, where `first` is a multiple of 4.
    __device__ float *row(int q, int first = 0) { return groups[first / 4 + q / 4].rows[q % 4]; }
};

// Whether every float4 of every tile is aligned, and wholly inside the matrix or wholly outside.
inline bool can_vectorize(const Operand &x, int64_t batch_stride) {
    return rows_aligned(x.data, x.ld) && batch_stride % 4 == 0 &&
           (x.k_contiguous ? x.k : x.side) % 4 == 0;
}

// How A and B lie in memory, as a type.
template <bool A_K_CONTIGUOUS_, bool B_K_CONTIGUOUS_, bool VECTORIZED_>
struct OperandLayout {
    static constexpr bool A_K_CONTIGUOUS = A_K_CONTIGUOUS_, B_K_CONTIGUOUS = B_K_CONTIGUOUS_,
                          VECTORIZED = VECTORIZED_;
};

// These call `use` with the problem's OperandLayout.
template <bool VECTORIZED, typename Use>
auto with_transposes(const rungs_problem &p, Use use) {
    if (p.transa)
        return p.transb ? use(OperandLayout<false, true, VECTORIZED>())
                        : use(OperandLayout<false, false, VECTORIZED>());
    return p.transb ? use(OperandLayout<true, true, VECTORIZED>())
                    : use(OperandLayout<true, false, VECTORIZED>());
}

template <typename Use>
auto with_layout(const rungs_problem &p, Use use) {
    const bool vectorized = p.a_array == nullptr && can_vectorize(operand_a(p), p.stride_a) &&
                            can_vectorize(operand_b(p), p.stride_b);
    return vectorized ? with_transposes<true>(p, use) : with_transposes<false>(p, use);
}

// The first tile takes the k that whole tiles leave over, so the main loop never meets the end of
// k.
template <int BLOCK_K>
__device__ int k_of_first_tile(int64_t k) {
    return int(uint64_t(k - 1) % BLOCK_K) + 1;
}

// One thread's share of successive tiles along k. In global memory a tile is ROWS rows of COLS
// floats, and the THREADS threads lie over it in rows of LANES, with a float4 each.
template <int BLOCK_MN, int BLOCK_K, bool K_CONTIGUOUS, int THREADS>
struct RegisterStage {
    using Shared = PaddedTile<BLOCK_MN, BLOCK_K>;
    static constexpr int ROWS = K_CONTIGUOUS ? BLOCK_MN : BLOCK_K;
    static constexpr int COLS = K_CONTIGUOUS ? BLOCK_K : BLOCK_MN;
    static constexpr int LANES = K_CONTIGUOUS             ? Shared::LANES_ALONG_K
                                 : THREADS / BLOCK_K >= 8 ? THREADS / BLOCK_K
                                 : BLOCK_MN > 16          ? 8
                                                          : BLOCK_MN / 4;
    static constexpr int ROW_STEP = THREADS / LANES, COL_STEP = 4 * LANES;
    static constexpr int DOWN = ceil_div(ROWS, ROW_STEP), ACROSS = ceil_div(COLS, COL_STEP);

    const int row = int(threadIdx.x / LANES), col = int(threadIdx.x % LANES * 4);
    const float *from;
    const int64_t ld;
    const int mn_left;
    const bool vectorized, read_once;
    alignas(16) float held[DOWN][ACROSS][4] = {};

    // `mn` is how much of m or n is left, from the first tile's corner on. Past that, a tile keeps
    // what it held, which affects only outputs that are never stored.
    __device__ RegisterStage(const float *corner, int64_t row_stride, int mn, bool is_vectorized,
                             bool is_read_once = false)
        : from(corner + (row * row_stride + col)), ld(row_stride),
          mn_left(mn - (K_CONTIGUOUS ? row : col)), vectorized(is_vectorized),
          read_once(is_read_once) {}

    // Zeros follow its k.
    __device__ void load_first(int k) {
        load([&](int r, int c) {
            return (K_CONTIGUOUS ? r : c) < mn_left && (K_CONTIGUOUS ? col + c : row + r) < k;
        });
        from += K_CONTIGUOUS ? k : k * ld;
    }

    // Without a next tile this loads nothing, which spares the main loop a branch.
    __device__ void load_next(bool exists) {
        const int mn = exists ? mn_left : 0;
        load([&](int r, int c) { return (K_CONTIGUOUS ? r : c) < mn; });
        from += K_CONTIGUOUS ? BLOCK_K : BLOCK_K * ld;
    }

    // Waits for the loads, as any use of a register does.
    __device__ void store(Shared &tile) {
        for_each_vector([&](int r, int c, const float *four) {
            if constexpr (K_CONTIGUOUS) {
#pragma unroll
                for (int e = 0; e < 4; e++) tile.row(c + e, col)[row + r] = four[e];
            } else {
                *(float4 *)&tile.row(row + r)[col + c] = *(const float4 *)four;
            }
        });
    }

    template <typename Exists>
    __device__ void load(Exists exists) {
        const auto load_each = [&](auto load_four) {
            const float *first = from;
            for_each_vector([&](int r, int c, float *to) {
                if (r > 0 && c == 0) first = opaque(first + ROW_STEP * ld);
                load_four(r, c, first + c, to);
            });
        };
        if (!vectorized)
            load_each([&](int r, int c, const float *four, float *to) {
#pragma unroll
                for (int e = 0; e < 4; e++)
                    if (exists(r, c + e)) to[e] = __ldg(four + e);
            });
        else if (read_once)
            load_each([&](int r, int c, const float *four, float *to) {
                if (exists(r, c)) *(float4 *)to = __ldcs((const float4 *)four);
            });
        else
            load_each([&](int r, int c, const float *four, float *to) {
                if (exists(r, c)) *(float4 *)to = __ldg((const float4 *)four);
            });
    }

    // The thread's vectors are at (row + r, col + c). A small tile leaves some threads with fewer.
    template <typename Visit>
    __device__ void for_each_vector(Visit visit) {
#pragma unroll
        for (int nth = 0; nth < DOWN * ACROSS; nth++) {
            const int r = nth / ACROSS * ROW_STEP, c = nth % ACROSS * COL_STEP;
            if ((r + ROW_STEP <= ROWS || row + r < ROWS) &&
                (c + COL_STEP <= COLS || col + c < COLS))
                visit(r, c, held[nth / ACROSS][nth % ACROSS]);
        }
    }
};
