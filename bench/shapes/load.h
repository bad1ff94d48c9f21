/* Reading the value of --shapes. */
#pragma once
#include "shapes/list.h"

/* With this limit, the rows of all the sources fit in an int. */
enum { MAX_SOURCES = 2000 };

/* Each is "deepbench", "random" or a file, whose format is told from its content. */
typedef struct source_list {
    const char *at[MAX_SOURCES];
    int count;
} source_list;

/* Merges them into the list, which starts empty, and is to be freed even on failure. */
bool load_shapes(const source_list *sources, const problem *defaults, shape_list *list,
                 message *why);

/* The same for one file's text, with lines that end in LF. */
bool parse_shapes(const char *source, const char *text, const problem *defaults, shape_list *list,
                  message *why);

/* For a message: the end of a long path, with control characters escaped. */
message source_name(const char *source);

/* Such as "trace_1.log and 3 more". */
message sources_name(const source_list *sources);

/* Whether the path leads to one of the files. */
bool is_among(const char *path, const source_list *sources);
