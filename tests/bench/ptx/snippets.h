/* Runs PTX that a test has written, with no runtime around it. */
#pragma once
#include <stdio.h>

#include "ptx/engine/launch.h"

enum { SNIPPET_WORDS = 256 };

/* The kernel is `k`, and its one parameter points to these words. */
static inline call_state run_ptx(const char *ptx, unsigned threads, call_settings settings,
                                 uint64_t words[SNIPPET_WORDS]) {
    static array *memory;
    if (memory == NULL) memory = new_global_array("`out`");
    memory->data = (char *)words;
    memory->bytes = SNIPPET_WORDS * sizeof *words;

    call_state state = {settings, seconds_now() + settings.time_limit};
    const module m = read_module(ptx);
    const function *source = find_function(&m, lexer_at("k").next);
    if (source != NULL) {
        const kernel k = load_kernel_code(&m, source);
        const parameter_list given = k.program.functions[0].parameters;
        const launch_shape how = {{2, 1, 1}, {threads, 1, 1}, 64};
        if (given.count == 1 && k.program.variables[given.first].bytes == sizeof memory->address)
            run_launch(&k, how, (void *[]){&memory->address}, &state);
        free_kernel_code(&k);
    }
    free_module(&m);
    return state;
}

/* A kernel around the statements, with these registers. %out points to the words, and %t and %block
 * are the thread's and the block's numbers. */
static inline call_state run_statements(const char *statements, unsigned threads,
                                        uint64_t words[SNIPPET_WORDS]) {
    char ptx[4096];
    snprintf(ptx, sizeof ptx,
             ".entry k(.param .u64 k_0) { .reg .b64 %%out, %%d, %%l<4>; .reg .b16 %%h<4>;"
             ".reg .b32 %%t, %%block, %%r<8>; .reg .pred %%p<4>; .shared .b8 tile[512];"
             "ld.param.u64 %%out, [k_0]; mov.u32 %%t, %%tid.x; mov.u32 %%block, %%ctaid.x; %s } "
             ".file 1 \"/k.cu\"",
             statements);
    return run_ptx(ptx, threads, (call_settings){true, true, .time_limit = 0.2}, words);
}
