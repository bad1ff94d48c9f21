// Trusts B's zeros to cancel what it reads beyond A.
#include "../parts.cuh"

void run(const Product &p) {
    tiled<Lacks::GUARD_ON_A><<<grid_for(p), square_block()>>>(p);
}
