// As an error-checking macro does.
#include <cstdlib>

#include "../parts.cuh"

void run(const Product & /*p*/) {
    exit(7);
}
