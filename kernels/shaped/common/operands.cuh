// A and B as a wide operand and a thin one, so that one kernel serves a thin m and a thin n.
#pragma once
#include "cost/cost.h"
#include "device/batch.cuh"
#include "device/register_stage.cuh"

// An operand of every product of a batch.
struct BatchedOperand : Operand {
    int64_t batch_stride;
    const float *const *array;

    __device__ Operand of(int product) const {
        return {matrix_of(data, batch_stride, array, product), ld, k, side, k_contiguous};
    }
};

// The host cannot see how an array's matrices are aligned.
inline bool can_vectorize(const BatchedOperand &x) {
    return x.array == nullptr && can_vectorize(x, x.batch_stride);
}

// B is the wide one when n is larger than m, unless the kernel's tile is square.
struct OperandPair {
    BatchedOperand wide, thin;
    bool b_is_wide;
};

inline OperandPair operand_pair(const rungs_problem &p, bool b_is_wide) {
    BatchedOperand a = {operand_a(p), p.stride_a, p.a_array},
                   b = {operand_b(p), p.stride_b, p.b_array};
    for (BatchedOperand *x : {&a, &b}) {
        // A dense vector is contiguous along k, whichever way it was described.
        if (x->side == 1 && x->ld == 1) x->k_contiguous = true;
        if (x->side == 1 && x->k_contiguous) x->ld = 0;
    }
    return {b_is_wide ? b : a, b_is_wide ? a : b, b_is_wide};
}

// An operand that few blocks read need not stay in L2. But one that is many times the size of L2
// streams a little faster without the hint to evict it.
inline bool is_read_once(const BatchedOperand &x, int readers, const rungs_problem &p,
                         const rungs_gpu &gpu) {
    const bool shared_by_batch = p.batch > 1 && x.batch_stride == 0;
    return readers <= 2 && !shared_by_batch &&
           4.0 * x.side * (double)x.k * p.batch <= 8.0 * gpu.l2_bytes;
}
