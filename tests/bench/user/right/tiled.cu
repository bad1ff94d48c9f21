// On the stream that it is given.
#define TAKES_STREAM
#include "../parts.cuh"

void run(const Product &p) {
    tiled<Lacks::NOTHING><<<grid_for(p), square_block(), 0, p.stream>>>(p);
}
