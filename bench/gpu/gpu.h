/* The GPU, and the libraries that the harness uses on it. */
#pragma once
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <curand.h>

#include "core/common.h"
#include "rungs.h"
#include "rungs_kernel.h"

typedef struct version {
    int major, minor, patch;
} version;

/* The driver's is the newest CUDA that it supports; 0.0 if there is no driver. */
typedef struct versions {
    version driver, runtime, cublas, curand;
} versions;

/* What the card's attributes promise, at its highest clocks and whatever the library's limits. */
typedef struct peak_rates {
    int sm_count, fp32_lanes; /* lanes in each */
    double ghz, fp32_tflops;
    double gbs; /* of memory, read and written together */
} peak_rates;

typedef struct gpu {
    int device;
    char name[sizeof(message)]; /* for tables: it also says if the code is older than the card */
    char id[13];    /* the start of its UUID, which tells two cards of one model apart */
    int capability; /* the card's own, 90 for 9.0 */
    rungs_gpu seen; /* by the library, whose code may be older, and which may have limits */
    cudaStream_t stream;
    rungs_handle rungs;
    cublasHandle_t cublas;
    void *cublas_workspace;
    curandGenerator_t curand;
    void *scratch; /* SCRATCH_BYTES of device memory, for what the harness's own kernels find */
    uint64_t *recomputed; /* in device memory, for the library to count in */
    bool lost;            /* a kernel faulted, and CUDA refuses all further work */
    bool keeps_c_finite;  /* even where beta is 0, for a user's kernel that reads it */
    /* NULL, or where to note the start time of a user kernel's call. gpu_finish clears it. */
    volatile double *call_began;
} gpu;

enum { SCRATCH_BYTES = 256 };

/* What cuBLAS gives itself on Hopper and later; on older GPUs it takes less. */
enum { CUBLAS_WORKSPACE_BYTES = 32 << 20 };

/* These three need no GPU. */
versions installed_versions(void);
message version_text(version v);
const char *setting_of(const char *variable); /* "" if it is not in the environment */

/* Returns an exit code, and says why if that is not EXIT_OK. */
int gpu_open(gpu *g, int device);
void gpu_close(gpu *g);

/* Moves all later work to the legacy default stream. */
void gpu_use_default_stream(gpu *g);

/* In either direction, after the stream's earlier work. It waits for the copy. */
void gpu_copy(const gpu *g, void *to, const void *from, size_t bytes);

int gpu_attribute(const gpu *g, enum cudaDeviceAttr attribute);
peak_rates gpu_peak_rates(const gpu *g);

/* Waits for every stream, so that one kernel's stray work is never blamed on the next. Returns
 * NULL, or what went wrong. */
const char *gpu_finish(gpu *g);

/* The same, after a call that may have failed to launch. A fault takes precedence over that. */
call_status gpu_finish_call(gpu *g, call_status call);

/* For the harness's own calls to CUDA, cuBLAS and cuRAND: a failure ends the program. */
#define MUST(call) must_succeed((int)(call), #call)
void must_succeed(int status, const char *call);
