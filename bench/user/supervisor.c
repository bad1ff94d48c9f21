#include "user/supervisor.h"

#include "report/display.h"

void send_request(supervisor *s, request asked) {
    if (s->worker.process == 0) worker_start(&s->worker, serve_requests, &s->job);
    worker_send(&s->worker, &asked, sizeof asked); /* if it died, receive_reply() says why */
}

reply receive_reply(supervisor *s) {
    reply r;
    diagnosis ending;
    if (!worker_await(&s->worker, &r, sizeof r, &ending))
        return (reply){EXIT_WRONG, .found = ending};
    if (r.gpu_is_lost || r.code != EXIT_OK) worker_stop(&s->worker);
    return r;
}

diagnosis try_probe(void *context, const probe *p) {
    supervisor *s = context;
    show_activity(s->kernel->name, problem_title(&p->problem).text);
    send_request(s, (request){RUN_PROBE, *p});
    return receive_reply(s).found;
}

void restart_process(void *context) {
    worker_stop(&((supervisor *)context)->worker);
}
