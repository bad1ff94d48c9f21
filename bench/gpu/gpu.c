#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/driver.h"
#include "gpu/label.h"

void must_succeed(int status, const char *call) {
    if (status == 0) return;
    complain("%s failed with status %d (CUDA's last error: %s)", call, status,
             cudaGetErrorString(cudaGetLastError()));
    exit(EXIT_WRONG);
}

static version cuda_version(int packed) {
    return (version){packed / 1000, packed % 1000 / 10, 0};
}

versions installed_versions(void) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    versions v = {cuda_version(driver), cuda_version(CUDART_VERSION)};
    cublasGetProperty(MAJOR_VERSION, &v.cublas.major);
    cublasGetProperty(MINOR_VERSION, &v.cublas.minor);
    cublasGetProperty(PATCH_LEVEL, &v.cublas.patch);
    curandGetProperty(MAJOR_VERSION, &v.curand.major);
    curandGetProperty(MINOR_VERSION, &v.curand.minor);
    curandGetProperty(PATCH_LEVEL, &v.curand.patch);
    return v;
}

message version_text(version v) {
    return message_of("%d.%d.%d", v.major, v.minor, v.patch);
}

const char *setting_of(const char *variable) {
    const char *value = getenv(variable);
    return value != NULL ? value : "";
}

/* Each of these can silently change cuBLAS's arithmetic or its workspace. */
static void ignore_cublas_environment(void) {
    static const char *const names[] = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                                        "CUBLAS_EMULATE_DOUBLE_PRECISION",
                                        "CUBLAS_WORKSPACE_CONFIG"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (getenv(names[i]) == NULL) continue;
        complain("ignoring %s, so that the baseline is plain FP32 cuBLAS", names[i]);
        unsetenv(names[i]);
    }
}

static bool drop_in_is_preloaded(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded != NULL && strstr(preloaded, "librungs_cublas") != NULL;
}

/* Whether CUDA_VISIBLE_DEVICES names no GPU, as with "" or -1. */
static bool gpus_are_hidden(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible != NULL && strspn(visible, "0123456789") == 0 &&
           strncmp(visible, "GPU-", 4) != 0 && strncmp(visible, "MIG-", 4) != 0;
}

/* CUDA may say that there is no driver, or no GPU, when the driver is only broken. */
static bool find_driver_fault(cudaError_t start_up, message *why) {
    if (start_up == cudaErrorNoDevice) {
        explain(why, "the machine has an NVIDIA GPU, but the driver does not see it. Check "
                     "CUDA_VISIBLE_DEVICES and nvidia-smi: the kernel module may not be loaded");
        return !gpus_are_hidden() && has_nvidia_gpu();
    }
    if (start_up == cudaErrorStubLibrary) {
        explain(why, "the machine has an NVIDIA GPU, but the toolkit's stub of libcuda was loaded "
                     "in place of a driver. Take its folder out of LD_LIBRARY_PATH");
        return has_nvidia_gpu();
    }
    const char *fault = installed_versions().driver.major == 0 ? driver_library_fault() : NULL;
    if (fault != NULL) explain(why, "the driver is broken (%.300s). Install it again", fault);
    return fault != NULL;
}

static int report_unusable(cudaError_t start_up) {
    message why;
    const bool is_broken = find_driver_fault(start_up, &why);
    complain("no usable GPU: %s", is_broken ? why.text : rungs_last_error());
    const bool seems_absent =
        start_up == cudaErrorNoDevice || start_up == cudaErrorStubLibrary ||
        (start_up == cudaErrorInsufficientDriver && installed_versions().driver.major == 0);
    return seems_absent && !is_broken ? EXIT_NO_GPU : EXIT_UNUSABLE_GPU;
}

static int choose_device(int device) {
    int count = 0;
    const cudaError_t start_up = cudaGetDeviceCount(&count);
    if (start_up == cudaSuccess && count > 0) {
        if (device >= count) {
            complain("--device is %d, but must be from 0 to %d on this machine", device, count - 1);
            return EXIT_USAGE;
        }
        const cudaError_t error = cudaSetDevice(device);
        if (error != cudaSuccess) {
            complain("no usable GPU: device %d cannot be opened: %s", device,
                     cudaGetErrorString(error));
            return EXIT_UNUSABLE_GPU;
        }
    }
    const rungs_status status = rungs_check_support(NULL);
    if (status == RUNGS_BAD_SETTING) {
        complain("%s", rungs_last_error());
        return EXIT_USAGE;
    }
    return status == RUNGS_SUCCESS ? EXIT_OK : report_unusable(start_up);
}

static void give_stream_to_libraries(const gpu *g) {
    MUST(cublasSetStream(g->cublas, g->stream)); /* first, since it resets the workspace */
    MUST(cublasSetWorkspace(g->cublas, g->cublas_workspace, CUBLAS_WORKSPACE_BYTES));
    MUST(curandSetStream(g->curand, g->stream));
    MUST(rungs_set_stream(g->rungs, g->stream));
}

static int open_libraries(gpu *g) {
    const cublasStatus_t status = cublasCreate(&g->cublas);
    if (status != CUBLAS_STATUS_SUCCESS) {
        const versions v = installed_versions();
        complain("no usable GPU: cuBLAS %s does not start (%s) on a driver for CUDA %d.%d. Check "
                 "that the GPU has free memory, and that LD_LIBRARY_PATH names no other toolkit",
                 version_text(v.cublas).text, cublasGetStatusString(status), v.driver.major,
                 v.driver.minor);
        return EXIT_UNUSABLE_GPU;
    }
    MUST(cudaMalloc(&g->cublas_workspace, CUBLAS_WORKSPACE_BYTES));
    MUST(curandCreateGenerator(&g->curand, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    MUST(rungs_create(&g->rungs));
    give_stream_to_libraries(g);
    return EXIT_OK;
}

int gpu_open(gpu *g, int device) {
    *g = (gpu){.device = device};
    if (drop_in_is_preloaded()) {
        complain("LD_PRELOAD names librungs_cublas, so the baseline would not be cuBLAS. Unset it");
        return EXIT_USAGE;
    }
    ignore_cublas_environment();
    const int code = choose_device(device);
    if (code != EXIT_OK) return code;

    MUST(rungs_describe_gpu(&g->seen, sizeof g->seen));
    g->capability = 10 * gpu_attribute(g, cudaDevAttrComputeCapabilityMajor) +
                    gpu_attribute(g, cudaDevAttrComputeCapabilityMinor);
    struct cudaDeviceProp properties;
    MUST(cudaGetDeviceProperties(&properties, device));
    snprintf(g->name, sizeof g->name, "%s",
             card_label(g->seen.name, g->capability, g->seen.capability).text);
    const unsigned char *uuid = (const unsigned char *)properties.uuid.bytes;
    snprintf(g->id, sizeof g->id, "GPU-%02x%02x%02x%02x", uuid[0], uuid[1], uuid[2], uuid[3]);
    MUST(cudaStreamCreateWithFlags(&g->stream, cudaStreamNonBlocking));
    MUST(cudaMalloc(&g->scratch, SCRATCH_BYTES));
    MUST(cudaMalloc((void **)&g->recomputed, sizeof *g->recomputed));
    return open_libraries(g);
}

void gpu_close(gpu *g) {
    rungs_destroy(g->rungs);
    if (g->lost) return;
    curandDestroyGenerator(g->curand);
    cublasDestroy(g->cublas);
    cudaFree(g->cublas_workspace);
    cudaFree(g->scratch);
    cudaFree(g->recomputed);
    if (g->stream != NULL) cudaStreamDestroy(g->stream);
}

void gpu_use_default_stream(gpu *g) {
    cudaStream_t created = g->stream;
    g->stream = NULL;
    give_stream_to_libraries(g);
    MUST(cudaStreamDestroy(created));
}

void gpu_copy(const gpu *g, void *to, const void *from, size_t bytes) {
    MUST(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, g->stream));
    MUST(cudaStreamSynchronize(g->stream));
}

int gpu_attribute(const gpu *g, enum cudaDeviceAttr attribute) {
    int value = 0;
    MUST(cudaDeviceGetAttribute(&value, attribute, g->device));
    return value;
}

peak_rates gpu_peak_rates(const gpu *g) {
    const int sm_count = gpu_attribute(g, cudaDevAttrMultiProcessorCount);
    const int lanes = g->seen.fp32_fmas;
    const double ghz = gpu_attribute(g, cudaDevAttrClockRate) * 1e-6;
    const double transfers_a_second = 2e3 * gpu_attribute(g, cudaDevAttrMemoryClockRate);
    return (peak_rates){sm_count, lanes, ghz, 2e-3 * sm_count * lanes * ghz,
                        transfers_a_second * gpu_attribute(g, cudaDevAttrGlobalMemoryBusWidth) /
                            8e9};
}

const char *gpu_finish(gpu *g) {
    const cudaError_t error = cudaDeviceSynchronize();
    if (g->call_began != NULL) *g->call_began = 0;
    if (error == cudaSuccess) return NULL;
    g->lost = true;
    return cudaGetErrorString(error);
}

call_status gpu_finish_call(gpu *g, call_status call) {
    const char *fault = gpu_finish(g);
    return fault != NULL ? failed_if(fault) : call;
}
