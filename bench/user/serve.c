#include "user/serve.h"

#include <stdio.h>
#include <unistd.h>

#include "sweep/sweep.h"
#include "user/probe.h"

typedef struct server {
    const worker *self;
    const options *chosen;
    loaded_kernel kernel;
    gpu gpu;
    bool has_gpu;
} server;

static bool send_reply(const server *s, reply *r) {
    fflush(stdout); /* the kernel's own output, since this process may be killed at any time */
    r->gpu_is_lost = s->gpu.lost;
    return worker_send(s->self, r, sizeof *r);
}

static bool send_row(void *context, const row *finished) {
    const server *s = context;
    reply r = {.row = *finished};
    r.found.launches = launches_of(&s->kernel);
    diagnose_from_verdict(&finished->verdict, s->gpu.lost, &r.found);
    return send_reply(s, &r);
}

static server *serving;

/* Tutorials' error-checking macros exit, and the error that they met says more than that does. */
static void report_cause_of_exit(void) {
    reply r = {EXIT_WRONG, .found.launches = launches_of(&serving->kernel)};
    const cudaError_t fault = cudaDeviceSynchronize(), refusal = first_refusal(&r.found.launches);
    if (fault != cudaSuccess)
        diagnose_fault(&r.found, cudaGetErrorString(fault));
    else if (refusal != cudaSuccess)
        diagnose_refusal(&r.found, cudaGetErrorString(refusal));
    else
        return;
    send_reply(serving, &r);
    _exit(EXIT_WRONG);
}

static int open_gpu(server *s) {
    if (s->has_gpu) return EXIT_OK;
    const int code = gpu_open(&s->gpu, s->chosen->device);
    if (code != EXIT_OK) return code;
    s->has_gpu = true;
    s->gpu.call_began = s->self->call_began;
    share_stream(&s->gpu, &s->kernel);
    serving = s;
    *s->kernel.plugin.before_exit = report_cause_of_exit;
    return EXIT_OK;
}

static void serve_request(server *s, const request *asked) {
    reply r = {asked->kind == GET_DECLARATION ? EXIT_OK : open_gpu(s),
               .declared = s->kernel.declared};
    if (r.code != EXIT_OK) {
        diagnose(&r.found, FLAW_CRASH, 0, "the GPU could not be opened again");
    } else if (asked->kind == OPEN_GPU) {
        r.sm_count = gpu_attribute(&s->gpu, cudaDevAttrMultiProcessorCount);
    } else if (asked->kind == RUN_PROBE) {
        r.found = run_probe(&s->gpu, &s->kernel, &asked->probe);
    } else if (asked->kind == TIME_SHAPE) {
        const int end = asked->first_problem + s->chosen->inputs.count;
        sweep_problems(&s->gpu, s->chosen, &s->kernel.candidate, 1, asked->first_problem, end,
                       (row_sink){send_row, s});
        return;
    }
    send_reply(s, &r);
}

void serve_requests(const worker *self, const void *context) {
    const worker_args *job = context;
    static server s;
    s = (server){self, job->chosen};
    message why;
    *self->call_began = seconds_now(); /* loading runs the file's constructors */
    const bool loaded = load_kernel(job->library, &s.kernel, &why);
    *self->call_began = 0;
    if (!loaded) complain("%s", why.text);
    for (request asked; worker_read(self, &asked, sizeof asked);) {
        if (loaded)
            serve_request(&s, &asked);
        else
            send_reply(&s, &(reply){EXIT_USAGE, .found = {FLAW_CRASH, .finding = why}});
    }
}
