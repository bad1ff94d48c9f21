// The part of cuRAND that the harness uses, over the C++ library's generators.
#include <curand.h>
#include <random>

#include "streams.h"

struct curandGenerator_st {
    cudaStream_t stream = nullptr;
    unsigned long long seed = 0;
};

namespace {

template <typename Distribution>
curandStatus_t generate(curandGenerator_t generator, float *out, size_t count,
                        Distribution distribution) {
    cpu::enqueue(generator->stream, [=, seed = generator->seed]() mutable {
        std::mt19937_64 engine(seed);
        for (size_t i = 0; i < count; i++) out[i] = distribution(engine);
    });
    return CURAND_STATUS_SUCCESS;
}

} // namespace

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *outputPtr, size_t num) {
    return generate(generator, outputPtr, num, std::uniform_real_distribution<float>());
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float *outputPtr, size_t n,
                                    float mean, float stddev) {
    if (n % 2 != 0) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    return generate(generator, outputPtr, n, std::normal_distribution<float>(mean, stddev));
}

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t /*rng_type*/) {
    *generator = new curandGenerator_st;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    delete generator;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed) {
    generator->seed = seed;
    return CURAND_STATUS_SUCCESS;
}

// Every call here starts from offset 0.
curandStatus_t curandSetGeneratorOffset(curandGenerator_t /*generator*/,
                                        unsigned long long offset) {
    return offset == 0 ? CURAND_STATUS_SUCCESS : CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curandGetProperty(libraryPropertyType /*type*/, int *value) {
    *value = 0;
    return CURAND_STATUS_SUCCESS;
}
