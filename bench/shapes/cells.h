/* Splitting CSV text into cells. */
#pragma once
#include "shapes/span.h"

enum { MAX_CELLS = 16384 }; /* as many columns as a spreadsheet has */

/* Each is without its quotes and the spaces around it. A quote inside stays doubled. */
typedef struct cells {
    span at[MAX_CELLS];
    int count;
    int lines; /* more than 1 if a quoted cell holds a line break */
} cells;

/* Takes one record off the text. A space as the delimiter stands for any run of spaces. Returns
 * NULL, or the fault. */
const char *take_cells(span *text, char delimiter, cells *record);

/* The same for one line, with its quotes taken as text. */
void split_cells(span line, char delimiter, cells *record);

/* Empty if the record has no such column. */
span cell_at(const cells *record, int column);

bool has_cell(const cells *record, const char *word);
int filled_cells(const cells *record);
