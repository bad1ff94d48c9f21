/* The runtime's functions that describe the device, and report errors. */
#include "ptx/runtime/runtime.h"

call_state current_call;
bool was_asked_capability;
static cudaError_t last_error;

const struct cudaDeviceProp *device_properties(void) {
    static const struct cudaDeviceProp properties = {
        .name = "CPU interpreter",
        .major = 8,
        .minor = 0,
        .totalGlobalMem = MOST_GLOBAL_BYTES,
        .multiProcessorCount = SM_COUNT,
        .warpSize = WARP_SIZE,
        .maxThreadsPerBlock = 1024,
        .maxThreadsDim = {1024, 1024, 64},
        .maxGridSize = {INT32_MAX, 65535, 65535},
        .maxThreadsPerMultiProcessor = 2048,
        .maxBlocksPerMultiProcessor = 32,
        .regsPerBlock = 1 << 16,
        .regsPerMultiprocessor = 1 << 16,
        .sharedMemPerBlock = DEFAULT_SHARED_BYTES,
        .sharedMemPerBlockOptin = OPTIN_SHARED_BYTES,
        .sharedMemPerMultiprocessor = 164 << 10,
        .reservedSharedMemPerBlock = 1 << 10,
        .l2CacheSize = L2_BYTES,
    };
    return &properties;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    *prop = *device_properties();
    was_asked_capability = true;
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    const struct cudaDeviceProp *has = device_properties();
    const struct {
        enum cudaDeviceAttr attribute;
        size_t value;
    } known[] = {
        {cudaDevAttrComputeCapabilityMajor, has->major},
        {cudaDevAttrComputeCapabilityMinor, has->minor},
        {cudaDevAttrMultiProcessorCount, has->multiProcessorCount},
        {cudaDevAttrWarpSize, has->warpSize},
        {cudaDevAttrMaxThreadsPerBlock, has->maxThreadsPerBlock},
        {cudaDevAttrMaxBlockDimX, has->maxThreadsDim[0]},
        {cudaDevAttrMaxBlockDimY, has->maxThreadsDim[1]},
        {cudaDevAttrMaxBlockDimZ, has->maxThreadsDim[2]},
        {cudaDevAttrMaxBlocksPerMultiprocessor, has->maxBlocksPerMultiProcessor},
        {cudaDevAttrMaxRegistersPerMultiprocessor, has->regsPerMultiprocessor},
        {cudaDevAttrMaxGridDimX, has->maxGridSize[0]},
        {cudaDevAttrMaxGridDimY, has->maxGridSize[1]},
        {cudaDevAttrMaxGridDimZ, has->maxGridSize[2]},
        {cudaDevAttrMaxThreadsPerMultiProcessor, has->maxThreadsPerMultiProcessor},
        {cudaDevAttrMaxRegistersPerBlock, has->regsPerBlock},
        {cudaDevAttrMaxSharedMemoryPerBlock, has->sharedMemPerBlock},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, has->sharedMemPerBlockOptin},
        {cudaDevAttrMaxSharedMemoryPerMultiprocessor, has->sharedMemPerMultiprocessor},
        {cudaDevAttrL2CacheSize, has->l2CacheSize},
    };
    was_asked_capability |= attr == cudaDevAttrComputeCapabilityMajor;
    for (int i = 0; i < COUNT_OF(known); i++) {
        if (known[i].attribute != attr) continue;
        *value = (int)known[i].value;
        return cudaSetDevice(device);
    }
    return refuse_as_unsupported(message_of("cudaDeviceGetAttribute of attribute %d", attr).text);
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess : note_error(cudaErrorInvalidDevice);
}

cudaError_t note_error(cudaError_t error) {
    return last_error = error;
}

cudaError_t sticky_error(void) {
    const flaw stop = current_call.found.stop.flaw;
    if (stop == FLAW_NONE) return cudaSuccess;
    return stop == FLAW_UNSUPPORTED ? cudaErrorNotSupported : cudaErrorLaunchFailure;
}

cudaError_t refuse_as_unsupported(const char *what) {
    if (sticky_error() == cudaSuccess)
        diagnose(&current_call.found.stop, FLAW_UNSUPPORTED, 0, "the interpreter cannot run %s",
                 what);
    return sticky_error();
}

cudaError_t cudaPeekAtLastError(void) {
    return sticky_error() != cudaSuccess ? sticky_error() : last_error;
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

/* The errors that the stand-ins give. */
#define ERRORS(X)                                                                                  \
    X(cudaSuccess, "no error")                                                                     \
    X(cudaErrorInvalidValue, "invalid argument")                                                   \
    X(cudaErrorInvalidConfiguration, "invalid configuration argument")                             \
    X(cudaErrorInvalidPitchValue, "invalid pitch argument")                                        \
    X(cudaErrorNotSupported, "the CPU interpreter cannot run this")                                \
    X(cudaErrorInvalidSymbol, "invalid device symbol")                                             \
    X(cudaErrorMissingConfiguration, "__global__ function call is not configured")                 \
    X(cudaErrorInvalidDeviceFunction, "invalid device function")                                   \
    X(cudaErrorInvalidDevice, "invalid device ordinal")                                            \
    X(cudaErrorLaunchOutOfResources, "too many resources requested for launch")                    \
    X(cudaErrorLaunchFailure, "unspecified launch failure")

const char *cudaGetErrorName(cudaError_t error) {
#define AS_NAME(code, text)                                                                        \
    case code: return #code;
    switch (error) {
        ERRORS(AS_NAME)
    default: return "cudaErrorUnknown";
    }
}

const char *cudaGetErrorString(cudaError_t error) {
#define AS_TEXT(code, text)                                                                        \
    case code: return text;
    switch (error) {
        ERRORS(AS_TEXT)
    default: return "unknown error";
    }
}
