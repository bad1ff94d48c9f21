#include "user/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 20 };

static void need(bool succeeded) {
    if (succeeded) return;
    complain("cannot start a process for the kernel: %s", strerror(errno));
    exit(EXIT_WRONG);
}

static volatile double *share_a_number(void) {
    const int zeros = open("/dev/zero", O_RDWR);
    void *shared = mmap(NULL, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED, zeros, 0);
    need(shared != MAP_FAILED);
    close(zeros);
    return shared;
}

void worker_start(worker *w, worker_job *serve, const void *context) {
    int ends[2] = {0};
    need(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    w->call_began = share_a_number();
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the child's status would be lost */
    fflush(NULL);
    w->process = fork();
    need(w->process >= 0);
    const bool is_child = w->process == 0;
    w->socket = ends[is_child];
    close(ends[!is_child]);
    if (!is_child) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a search may crash it several times */
    serve(w, context);
    _exit(EXIT_OK);
}

/* Kills the worker, and returns its wait status. One that had already ended keeps its own. */
static int reap(worker *w) {
    int status = 0;
    kill(w->process, SIGKILL);
    waitpid(w->process, &status, 0);
    close(w->socket);
    munmap((void *)w->call_began, sizeof(double));
    w->process = 0;
    return status;
}

void worker_stop(worker *w) {
    if (w->process != 0) reap(w);
}

bool worker_send(const worker *w, const void *data, size_t bytes) {
    return send(w->socket, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

bool worker_read(const worker *w, void *data, size_t bytes) {
    return recv(w->socket, data, bytes, MSG_WAITALL) == (ssize_t)bytes;
}

static void describe_crash(int status, bool in_call, diagnosis *d) {
    const char *who = in_call ? "its host code" : "the process that checks it";
    if (!WIFSIGNALED(status)) {
        diagnose(d, FLAW_CRASH, -1, "%s exited with status %d", who, WEXITSTATUS(status));
        return;
    }
    diagnose(d, FLAW_CRASH, WTERMSIG(status), "%s crashed: %s", who, strsignal(WTERMSIG(status)));
    if (in_call && WTERMSIG(status) == SIGSEGV)
        explain(&d->advice, "Does it read A, B or C? They are in device memory.");
}

bool worker_await(worker *w, void *data, size_t bytes, diagnosis *ending) {
    *ending = (diagnosis){FLAW_NOT_TRIED, .finding = {"interrupted"}};
    while (poll(&(struct pollfd){w->socket, POLLIN}, 1, POLL_MILLISECONDS) <= 0) {
        const double began = *w->call_began;
        const bool is_late = began > 0 && seconds_now() - began > w->time_limit + w->grace;
        if (!is_late && !interrupted()) continue;
        reap(w);
        if (interrupted()) return false;
        diagnose_slowness(ending, w->time_limit);
        return false;
    }
    if (worker_read(w, data, bytes)) return true;
    const bool in_call = *w->call_began > 0;
    const int status = reap(w);
    if (!interrupted()) describe_crash(status, in_call, ending);
    return false;
}
