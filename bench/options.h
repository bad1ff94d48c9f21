/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "sizes.h"

typedef enum command {
    COMMAND_SWEEP,
    COMMAND_LIST,
    COMMAND_INFO,
    COMMAND_CHECK,
    COMMAND_ONCE,
    COMMAND_HELP,
    COMMAND_VERSION
} command;

/* Which of N and T to run, in order. */
typedef struct transposes {
    bool at[2];
    int count;
} transposes;

typedef struct options {
    command command;
    const char *kernels; /* names between commas; NULL for the default set */
    size_list sizes;
    transposes transa, transb;
    problem common; /* all but the size and the transposes */
    bool warm_cache, dry_run;
    int device;
    int random_shapes;
    const char *out; /* NULL for a new file in runs/ */
} options;

extern const char usage[];

bool parse_options(int argc, const char *const *argv, options *chosen, message *why);

/* Every size with every choice of transposes. */
int problem_count(const options *chosen);
problem problem_at(const options *chosen, int index);

#endif
