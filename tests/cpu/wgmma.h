// The arithmetic of one thread's share of a wgmma.
#pragma once
#include <cstdint>

namespace cpu {

// `thread` counts within the warpgroup. A descriptor is an address in units of 16 bytes.
void wgmma(float *acc, int count, uint64_t a, uint64_t b, bool keep, unsigned thread);

} // namespace cpu
