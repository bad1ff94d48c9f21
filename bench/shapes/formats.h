/* The kinds of shape file. Each reader takes all of the reader's text. */
#pragma once
#include "shapes/header.h"
#include "shapes/reader.h"

#define TRACE_FILE "CUBLASLT_LOG_FILE=trace_%i.log"

/* For a file that is none of them. */
#define FORMATS_READ                                                                               \
    "--shapes reads a CSV with columns m, n and k, lines of MxNxK, or a trace: run your program "  \
    "with CUBLASLT_LOG_LEVEL=2 " TRACE_FILE

/* For a file that may be a damaged trace. */
#define SHARED_TRACE "Processes that share a trace overwrite it: record with " TRACE_FILE

/* cuBLASLt's log, perhaps among a program's other output. */
bool is_trace(span text);
bool read_trace(reader *r);

/* A CSV, whose header find_header() has found. */
bool read_table(reader *r, header_place header);

/* Lines of MxNxK. */
bool read_bare_list(reader *r);

/* In place of a file: fills an empty list from the defaults' seed, the same on every machine. */
void draw_random_shapes(const problem *defaults, shape_list *list);
