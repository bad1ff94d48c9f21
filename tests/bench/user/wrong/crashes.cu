// As host code does when it reads device memory.
#include <csignal>

#include "../parts.cuh"

void run(const Product & /*p*/) {
    raise(SIGSEGV);
}
