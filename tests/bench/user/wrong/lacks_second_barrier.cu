// Overwrites a tile that others are still reading.
#define TILE 32
#include "../parts.cuh"

void run(const Product &p) {
    tiled<Lacks::SECOND_BARRIER><<<grid_for(p), square_block()>>>(p);
}
