// Reads a tile before it is complete.
#include "../parts.cuh"

void run(const Product &p) {
    tiled<Lacks::FIRST_BARRIER><<<grid_for(p), square_block()>>>(p);
}
