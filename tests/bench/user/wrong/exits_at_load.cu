// As a global object whose constructor fails does.
#include <cstdlib>

#include "../parts.cuh"

__attribute__((constructor)) void give_up() {
    exit(7);
}

void run(const Product &p) {
    launch_right(p);
}
