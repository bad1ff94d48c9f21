// A plain product has neither a fused epilogue nor arrays of pointers. Even the branches around
// those would cost a brief kernel about 5% on an H100, in misses of the instruction cache. So such
// a kernel is compiled twice, and its launcher picks one.
#pragma once
#include "rungs_kernel.h"

inline bool is_plain(const rungs_problem &p) {
    return p.old_c_offset == 0 && p.bias == nullptr && p.activation == RUNGS_ACTIVATION_NONE &&
           p.c_array == nullptr;
}

// A kernel calls this first. It changes no value, but lets the compiler drop those branches.
template <bool IS_PLAIN>
__device__ inline void specialize(rungs_problem &p) {
    if (!IS_PLAIN) return;
    p.old_c_offset = p.stride_bias = 0;
    p.bias = nullptr;
    p.activation = RUNGS_ACTIVATION_NONE;
    p.a_array = p.b_array = p.c_array = nullptr;
}
