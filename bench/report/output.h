/* The CSV file. Only an earlier result file is ever replaced, and a backup of it lasts until the
 * run has ended well. */
#pragma once
#include <limits.h>
#include <stdio.h>

#include "report/row.h"

typedef struct output {
    char path[PATH_MAX];
    char backup[PATH_MAX + 16]; /* empty if there were no earlier results */
    int file;
    const struct csv_kind *kind; /* it replaces only a file of the same kind */
    bool created;                /* there was no earlier file */
    bool is_regular;             /* and not a pipe, a terminal, or a log that the shell opened */
    FILE *pending;               /* the rows that are not in the file yet */
    char *pending_text;
    size_t pending_bytes;
    int pending_rows, rows;
    bool replaced; /* the earlier results are now only in the backup */
} output;

/* Makes any missing folders. A NULL path takes a new name in runs/, after the command. */
bool output_open(output *out, const char *path, const char *command_name, message *why);

/* When this returns true, the row has left the process, unless it would replace earlier results
 * and no kernel has run yet. It then waits for the first row of one that has. */
bool output_row(output *out, const run_facts *run, const row *r, message *why);

/* The same, for a row that the caller has printed to `pending`. */
bool output_end_row(output *out, outcome of_row, message *why);

/* Says on stdout how many rows went to which file. */
void output_announce(const output *out);

/* Deletes the backup if it is not needed, and otherwise tells the user of it. */
bool output_close(output *out, bool ended_well, message *why);
