/* The text of the CSV. docs/benchmark.md describes the columns. */
#ifndef BENCH_CSV_H
#define BENCH_CSV_H

#include <stdio.h>

#include "row.h"

void csv_problem_header(FILE *out);
void csv_problem(FILE *out, const problem *p);

void csv_result_header(FILE *out);
void csv_result(FILE *out, const run_facts *run, const row *r);

/* One cell that a CSV reader, and a spreadsheet, will take as text. */
void csv_text(FILE *out, const char *text);

#endif
