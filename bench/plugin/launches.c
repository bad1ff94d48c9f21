/* A record of what a user's launcher launched. Noting a launch must cost next to nothing, since it
 * also happens while the launcher is timed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

launch_log plugin_launches;
void (*plugin_before_exit)(void);

cudaError_t plugin_note_launch(const void *kernel, dim3 grid, dim3 block, size_t shared_bytes,
                               cudaError_t error) {
    launch_log *log = &plugin_launches;
    int i = 0;
    while (i < log->count && log->at[i].kernel != kernel) i++;
    if (i == log->count && i < MOST_RECORDED_KERNELS) {
        log->count++;
    } else {
        if (i == MOST_RECORDED_KERNELS) i--;
        if (error == cudaSuccess || log->at[i].error != cudaSuccess) return error;
    }
    log->at[i] = (launch_record){
        kernel, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, error};
    return error;
}

/* With its template's arguments, but not its return type, its parameters or unnamed namespaces. */
static void find_name(launch_record *r) {
    static const char unnamed[] = "(anonymous namespace)::";
    const char *name = NULL;
#if CUDART_VERSION >= 12030
    if (cudaFuncGetName(&name, r->kernel) != cudaSuccess) name = NULL;
#endif
    if (name == NULL) {
        snprintf(r->name, sizeof r->name, "kernel");
        return;
    }
    char *readable = strncmp(name, "_Z", 2) == 0 ? demangle(name, NULL, NULL, NULL) : NULL;
    if (readable != NULL) name = readable + (strncmp(readable, "void ", 5) == 0 ? 5 : 0);
    size_t length = 0;
    for (int depth = 0; length + 1 < sizeof r->name; name++) {
        if (strncmp(name, unnamed, strlen(unnamed)) == 0) name += strlen(unnamed);
        if (*name == '\0' || (*name == '(' && depth == 0)) break;
        depth += (*name == '<') - (*name == '>');
        r->name[length++] = *name;
    }
    r->name[length] = '\0';
    free(readable);
}

static void describe(launch_record *r) {
    find_name(r);
    struct cudaFuncAttributes has = {0};
    if (cudaFuncGetAttributes(&has, r->kernel) != cudaSuccess) return;
    r->registers = has.numRegs;
    r->static_shared_bytes = (int)has.sharedSizeBytes;
    r->local_bytes = (int)has.localSizeBytes;
    r->most_threads = has.maxThreadsPerBlock;
    r->most_dynamic_shared_bytes = has.maxDynamicSharedSizeBytes;
    int device = 0;
    if (r->error != cudaSuccess || cudaGetDevice(&device) != cudaSuccess) return;
    cudaDeviceGetAttribute(&r->most_resident_threads, cudaDevAttrMaxThreadsPerMultiProcessor,
                           device);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&r->resident_blocks, r->kernel,
                                                  (int)(r->block[0] * r->block[1] * r->block[2]),
                                                  r->dynamic_shared_bytes);
}

void plugin_describe_launches(void) {
    for (int i = 0; i < plugin_launches.count; i++) describe(&plugin_launches.at[i]);
    cudaGetLastError(); /* none of these calls is the launcher's fault */
}
