/* The CSV file. An earlier file of the same name stays whole until there is a row to replace it. */
#ifndef BENCH_OUTPUT_H
#define BENCH_OUTPUT_H

#include <limits.h>
#include <stdio.h>

#include "row.h"

typedef struct output {
    char path[PATH_MAX];
    FILE *file;
    bool created; /* there was no earlier file */
    int rows;
} output;

/* Makes any missing folders. A NULL path takes a new name in runs/, after the command. */
bool output_open(output *out, const char *path, const char *command_name, message *why);

/* When this returns true, the row has left the process. */
bool output_row(output *out, const run_facts *run, const row *r, message *why);

void output_close(output *out);

#endif
