#include "diagnosis/diagnosis.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The same on every GPU that CUDA 12 supports. */
enum { MOST_THREADS = 1024, MOST_THREADS_IN_Z = 64, MOST_BLOCKS_IN_Y_OR_Z = 65535 };

bool diagnose(diagnosis *d, flaw found, int variant, const char *format, ...) {
    d->flaw = found;
    d->variant = variant;
    va_list values;
    va_start(values, format);
    vsnprintf(d->finding.text, sizeof d->finding.text, format, values);
    va_end(values);
    return true;
}

static double volume(const unsigned dims[3]) {
    return (double)dims[0] * dims[1] * dims[2];
}

/* Returns a different number for each cause, and 0 if it finds none. */
static int find_cause(const launch_record *r, message *cause, message *advice) {
    const double threads = volume(r->block);
    if (volume(r->grid) == 0 || threads == 0) {
        explain(cause, "its %s has a dimension of 0", threads == 0 ? "block" : "grid");
        if (threads > 0) explain(advice, "Does a division round down? Use (n + TILE - 1) / TILE.");
        return 1;
    }
    if (threads > MOST_THREADS) {
        explain(cause, "a block has %.0f threads, and the most is %d", threads, MOST_THREADS);
        explain(advice, "Use smaller blocks and more of them. The order is <<<grid, block>>>.");
        return 2;
    }
    if (r->block[2] > MOST_THREADS_IN_Z) {
        explain(cause, "a block has %u threads along z, and the most is %d", r->block[2],
                MOST_THREADS_IN_Z);
        return 3;
    }
    if (r->grid[1] > MOST_BLOCKS_IN_Y_OR_Z || r->grid[2] > MOST_BLOCKS_IN_Y_OR_Z) {
        explain(cause, "the grid has over %d blocks along y or z", MOST_BLOCKS_IN_Y_OR_Z);
        return 4;
    }
    if (r->most_threads == 0) return 0;
    if (threads > r->most_threads) {
        explain(cause,
                "a block has %.0f threads, and with its %d registers a thread and any launch "
                "bounds this kernel can have %d",
                threads, r->registers, r->most_threads);
        explain(advice, "Use smaller blocks, or tell the compiler with __launch_bounds__(%.0f).",
                threads);
        return 5;
    }
    if (r->dynamic_shared_bytes > (size_t)r->most_dynamic_shared_bytes) {
        explain(cause, "it asks for %zu bytes of dynamic shared memory, and may have %d",
                r->dynamic_shared_bytes, r->most_dynamic_shared_bytes);
        explain(advice, "Ask for more first, with cudaFuncSetAttribute and "
                        "cudaFuncAttributeMaxDynamicSharedMemorySize.");
        return 6;
    }
    return 0;
}

void diagnose_refusal(diagnosis *d, const char *reason) {
    for (const launch_record *r = d->launches.at; r < d->launches.at + d->launches.count; r++) {
        if (r->error == cudaSuccess) continue;
        message cause;
        const int variant = find_cause(r, &cause, &d->advice);
        diagnose(d, FLAW_REFUSED, variant, "CUDA refused a launch: %s",
                 variant > 0 ? cause.text : reason);
        if (variant > 0) explain(&d->facts, "CUDA's error: %s", reason);
        return;
    }
    diagnose(d, FLAW_REFUSED, -1, "the launcher failed: %s", reason);
}

void diagnose_fault(diagnosis *d, const char *reason) {
    diagnose(d, FLAW_FAULT, 0, "it faulted on the GPU: %s", reason);
    if (strstr(reason, "misaligned") != NULL)
        explain(&d->advice, "A float4 must start on a multiple of 16 bytes, which a row does only "
                            "if the rows are a multiple of 4 floats long.");
    else
        explain(&d->advice, "compute-sanitizer finds the line: see docs/your-kernel.md.");
}

void diagnose_slowness(diagnosis *d, double time_limit) {
    diagnose(d, FLAW_TOO_SLOW, 0, "a call ran over the time limit of %g s", time_limit);
    explain(&d->advice, "If it is only slow, raise the limit with --time-limit SECONDS.");
}

void diagnose_stream(diagnosis *d, const char *facts, bool takes_stream) {
    diagnose(d, FLAW_STREAM, 0, "it works on a stream of its own, where it cannot be timed");
    explain(&d->facts, "%s", facts);
    explain(&d->advice, "Launch on %s, or make it and yours wait for each other with events.",
            takes_stream ? "the stream that the launcher is given" : "the default stream");
}

void append_site(diagnosis *d, const site *s) {
    if (d->site_count < COUNT_OF(d->sites)) d->sites[d->site_count++] = *s;
}
