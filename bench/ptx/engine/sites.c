#include "ptx/engine/sites.h"

#include <inttypes.h>
#include <stdio.h>

source_line line_of(const module *m, location at) {
    const source_file *file = find_file(m, at.file);
    source_line line = {0};
    if (file == NULL) return line;
    snprintf(line.file, sizeof line.file, "%s", file->path);
    line.number = at.line;
    return line;
}

static message coordinates(int64_t number, const unsigned dims[3]) {
    const int64_t x = number % dims[0], y = number / dims[0] % dims[1],
                  z = number / dims[0] / dims[1];
    if (dims[2] > 1) return message_of("(%" PRId64 ", %" PRId64 ", %" PRId64 ")", x, y, z);
    return dims[1] > 1 ? message_of("(%" PRId64 ", %" PRId64 ")", x, y) : message_of("%" PRId64, x);
}

message thread_name(const launch *l, int64_t block, int thread) {
    return message_of("thread %.40s of block %.40s", coordinates(thread, l->shape.block).text,
                      coordinates(block, l->shape.grid).text);
}

message element_name(const array *a, int64_t offset, int bytes) {
    if (a->ld > 0) bytes = sizeof(float);
    const int64_t index = (offset - (offset < 0 ? bytes - 1 : 0)) / bytes;
    if (a->ld > 0 && offset >= 0 && offset < a->bytes)
        return message_of("%s(%" PRId64 ", %" PRId64 ")", a->name, index / a->ld, index % a->ld);
    return message_of("element %" PRId64 " of %s", index, a->name);
}

void add_site(diagnosis *d, const program *p, const instruction *i, message what) {
    append_site(d, &(site){line_of(p->module, i->at), line_of(p->module, i->caller), what});
}

void add_step(diagnosis *d, const step *s, unsigned lane, const char *does) {
    const message who = thread_name(s->launch, s->launch->block, thread_of(s->warp, lane));
    add_site(d, s->launch->program, s->instruction, message_of("%.100s %.290s", who.text, does));
}

_Noreturn void stop_launch(launch *l) {
    longjmp(l->stopped, 1);
}

_Noreturn void stop_as_unsupported(const step *s, const char *what) {
    diagnose(stop_of(s), FLAW_UNSUPPORTED, 0, "the interpreter cannot run %s",
             what != NULL ? what : s->instruction->mnemonic);
    add_step(stop_of(s), s, first_lane(s->active), "reaches it");
    stop_launch(s->launch);
}
