#include "diagnosis/outputs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char SYMBOLS[OUTPUT_STATES + 1] = ".xN-";

checked_call checked_call_create(const problem *p) {
    checked_call c = {host_operands_create(p), host_operands_create(p)};
    c.wanted = allocate_array(count_outputs(&c), sizeof *c.wanted);
    c.magnitudes = allocate_array(count_outputs(&c), sizeof *c.magnitudes);
    c.states = allocate_array(count_outputs(&c), sizeof *c.states);
    return c;
}

void checked_call_destroy(const checked_call *c) {
    free(c->states);
    free(c->magnitudes);
    free(c->wanted);
    host_operands_destroy(&c->after);
    host_operands_destroy(&c->before);
}

void classify_outputs(checked_call *c, error_bound bound) {
    const shape size = c->before.problem.size;
    memset(c->counts, 0, sizeof c->counts);
    for (int64_t row = 0, i = 0; row < size.m; row++) {
        for (int col = 0; col < size.n; col++, i++) {
            const float *got = entry(&c->after.at[MATRIX_C], row, col);
            output_state state = isnan(*got) ? OUTPUT_NAN : OUTPUT_WRONG;
            if (is_exempt(c->magnitudes[i]) ||
                is_acceptable(bound, *got, c->wanted[i], c->magnitudes[i]))
                state = OUTPUT_RIGHT;
            else if (state == OUTPUT_WRONG && *got == *entry(&c->before.at[MATRIX_C], row, col))
                state = OUTPUT_UNWRITTEN;
            c->states[i] = (unsigned char)state;
            c->counts[state]++;
        }
    }
}

/* A power of two, so that the edges of a kernel's tiles fall between the blocks. */
static int block_size(int dim, int most_blocks) {
    int block = 1;
    while ((dim + block - 1) / block > most_blocks) block *= 2;
    return block;
}

static void draw_map(const checked_call *c, map_of_c *map) {
    const shape size = c->before.problem.size;
    *map = (map_of_c){.block_rows = block_size(size.m, MAP_ROWS),
                      .block_cols = block_size(size.n, MAP_COLS)};
    map->line_count = (size.m + map->block_rows - 1) / map->block_rows;
    for (int64_t i = 0; i < count_outputs(c); i++) {
        char *symbol = &map->lines[i / size.n / map->block_rows][i % size.n / map->block_cols];
        if (*symbol == '\0' || strchr(SYMBOLS, *symbol) - SYMBOLS < c->states[i])
            *symbol = SYMBOLS[c->states[i]];
    }
}

void show_wrong_outputs(const checked_call *c, diagnosis *d) {
    if (count_wrong(c) == 0) return;
    draw_map(c, &d->map);
    const int n = c->before.problem.size.n;
    int64_t i = 0;
    while (c->states[i] == OUTPUT_RIGHT) i++;
    explain(&d->facts,
            "%" PRId64 " of %" PRId64 " outputs are wrong. The first, C(%" PRId64 ", %" PRId64
            "), %s %.9g and should be %.9g",
            count_wrong(c), count_outputs(c), i / n, i % n,
            c->states[i] == OUTPUT_UNWRITTEN ? "is still" : "is", output_at(&c->after, i),
            c->wanted[i]);
}

/* The smallest box around some outputs. */
typedef struct box {
    int64_t top, bottom, left, right, count;
    bool on_diagonal;
} box;

typedef bool output_test(const checked_call *c, int64_t index);

static bool is_changed(const checked_call *c, int64_t index) {
    return output_at(&c->after, index) != output_at(&c->before, index);
}

static bool is_unwritten(const checked_call *c, int64_t index) {
    return c->states[index] == OUTPUT_UNWRITTEN;
}

static bool is_not_zero(const checked_call *c, int64_t index) {
    return output_at(&c->after, index) != 0;
}

static box box_around(const checked_call *c, output_test *belongs) {
    const int n = c->before.problem.size.n;
    box b = {INT64_MAX, -1, INT64_MAX, -1, 0, true};
    for (int64_t i = 0; i < count_outputs(c); i++) {
        const int64_t row = i / n, col = i % n;
        if (!belongs(c, i)) continue;
        if (b.count++ == 0) b.top = row;
        b.bottom = row;
        if (col < b.left) b.left = col;
        if (col > b.right) b.right = col;
        b.on_diagonal &= row == col;
    }
    return b;
}

static bool is_full(box b) {
    return b.count == (b.bottom - b.top + 1) * (b.right - b.left + 1);
}

static message range_name(const char *noun, int64_t first, int64_t last) {
    if (first == last) return message_of("%s %" PRId64, noun, first);
    return message_of("%ss %" PRId64 " to %" PRId64, noun, first, last);
}

static message box_name(box b, shape size) {
    const message rows = range_name("row", b.top, b.bottom),
                  cols = range_name("column", b.left, b.right);
    if (b.left == 0 && b.right == size.n - 1) return rows;
    if (b.top == 0 && b.bottom == size.m - 1) return cols;
    return message_of("%.100s of %.100s", cols.text, rows.text);
}

/* With 1D blocks, an index made from y reaches only as far as the grid does. */
static bool fits_1d_blocks(int64_t extent, const launch_log *log) {
    for (const launch_record *r = log->at; r < log->at + log->count; r++)
        if (r->block[1] == 1 && r->grid[1] == extent) return true;
    return log->count == 0 && extent == 1;
}

static bool find_1d_launch(box done, shape size, const char *verb, diagnosis *d) {
    const int64_t rows = done.bottom + 1, cols = done.right + 1;
    const bool few_rows = rows < size.m && cols > 1 && fits_1d_blocks(rows, &d->launches),
               few_cols = cols < size.n && rows > 1 && fits_1d_blocks(cols, &d->launches);
    if (!few_rows && !few_cols) return false;
    explain(&d->advice, "A plain number in <<< >>> gives only x, so threadIdx.y or blockIdx.y is "
                        "always 0. Use a dim3 for both the grid and the block.");
    return diagnose(d, FLAW_UNWRITTEN, few_rows ? 1 : 2, "only %s of C %s %s: is the launch 1D?",
                    box_name(done, size).text, (few_rows ? rows : cols) == 1 ? "was" : "were",
                    verb);
}

bool find_unwritten(const checked_call *c, diagnosis *d) {
    const shape size = c->before.problem.size;
    if (c->counts[OUTPUT_UNWRITTEN] == 0) /* the launcher may have cleared C first */
        return find_1d_launch(box_around(c, is_not_zero), size, "computed, and the rest is 0", d);
    const box written = box_around(c, is_changed), missed = box_around(c, is_unwritten);
    if (written.count == 0)
        return diagnose(d, FLAW_UNWRITTEN, 0, "C was never written%s",
                        d->launches.count == 0 ? ", and no kernel was seen to be launched" : "");
    if (count_wrong(c) > 2 * missed.count)
        return false; /* they may have kept their values by chance */
    if (find_1d_launch(written, size, "written", d)) return true;
    if (written.on_diagonal && written.count > 1) {
        explain(&d->advice, "Are the row and the column made from the same index?");
        return diagnose(d, FLAW_UNWRITTEN, 3, "only the diagonal of C was written");
    }
    const bool at_corner = written.top == 0 && written.left == 0;
    if (at_corner && is_full(written))
        explain(&d->advice, "Does the grid cover all of C, with its dimensions rounded up?");
    if (is_full(missed))
        return diagnose(d, FLAW_UNWRITTEN, 4, "it never wrote %s of C",
                        box_name(missed, size).text);
    if (is_full(written))
        return diagnose(d, FLAW_UNWRITTEN, 5, "it wrote only %s of C",
                        box_name(written, size).text);
    return diagnose(d, FLAW_UNWRITTEN, 6, "it never wrote %" PRId64 " outputs, which lie in %s",
                    missed.count, box_name(missed, size).text);
}

/* What differs in an allocation. The distances are those of the furthest floats. */
typedef struct changes {
    int64_t before, after, in_padding, elements, zeroed;
} changes;

static changes find_changes(const matrix *given, const matrix *left, bool is_output) {
    changes found = {0};
    const int64_t start = given->data - given->allocation, end = end_of_elements(given);
    const bool has_padding = given->stored.ld > given->stored.inner_size;
    if (!is_output && same_bits(given->allocation, left->allocation, given->floats)) return found;
    for (int64_t i = 0; i < given->floats; i++) {
        if (i == start && is_output && !has_padding) i = end;
        if (same_bits(given->allocation + i, left->allocation + i, 1)) continue;
        if (i < start) {
            if (found.before == 0) found.before = start - i;
        } else if (i >= end) {
            found.after = i - end + 1;
        } else if (!locate(given, i).is_element) {
            found.in_padding++;
        } else if (!is_output) {
            found.elements++;
            found.zeroed += left->allocation[i] == 0;
        }
    }
    return found;
}

static bool find_writes_around(const checked_call *c, matrix_role role, diagnosis *d) {
    const matrix *x = &c->before.at[role];
    const changes found = find_changes(x, &c->after.at[role], role == MATRIX_C);
    const char name = "ABC"[role];
    const int64_t elements = x->stored.outer_size * x->stored.inner_size;
    if (found.elements > 0) {
        explain(&d->advice, "A and B belong to the caller. Declare them const.");
        if (found.zeroed == elements)
            return diagnose(d, FLAW_WRITES_INPUT, role, "it zeroed its input %c", name);
        return diagnose(d, FLAW_WRITES_INPUT, role,
                        "it changed %" PRId64 " of the %" PRId64 " elements of its input %c",
                        found.elements, elements, name);
    }
    if (found.in_padding > 0 && found.after == 0)
        return diagnose(d, FLAW_WRITES_OUTSIDE, role,
                        "it wrote %" PRId64 " floats in the padding of %c", found.in_padding, name);
    if (found.after == 0 && found.before == 0) return false;
    const bool past_end = found.after > 0;
    const int64_t distance = past_end ? found.after : found.before;
    if (past_end && role == MATRIX_C)
        explain(&d->advice, "Threads beyond the edge of C must not store. Is there a bounds "
                            "guard?\nif (row < m && col < n)");
    return diagnose(d, FLAW_WRITES_OUTSIDE, role, "it overran %c: it wrote %s", name,
                    overrun_text(x, distance, past_end).text);
}

bool find_stray_writes(const checked_call *c, diagnosis *d) {
    return find_writes_around(c, MATRIX_C, d) || find_writes_around(c, MATRIX_A, d) ||
           find_writes_around(c, MATRIX_B, d);
}
