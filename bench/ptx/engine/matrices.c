/* The tensor cores' instructions: ldmatrix, mma and wmma.
 *
 * A fragment is made of tiles of 8 rows, taken down the matrix and then across it. Four lanes share
 * each row of a tile. That is mma's documented layout, with B's rows along n. wmma's is not
 * documented, and a right kernel does not depend on it. */
#include "ptx/engine/counters.h"
#include "ptx/engine/formats.h"
#include "ptx/engine/instructions.h"
#include "ptx/engine/sites.h"
#include "ptx/engine/trace.h"

enum { TILE_ROWS = 8, LANES_IN_ROW = 4, ROW_ALIGNMENT = 16, MOST_ELEMENTS_OF_FRAGMENT = 512 };

typedef struct fragment {
    int operand, rows, cols;
    type element;
    int per_lane; /* adjacent elements in a row of a tile */
} fragment;

/* Where an element lies: its register, and its bytes within that. */
typedef struct place {
    unsigned lane;
    uint64_t *whole;
    int at;
} place;

static fragment fragment_of(const instruction *i, matrix_role role, int operand_index, type t) {
    const bool has_pairs = role == MATRIX_C || t.bits == 16;
    return (fragment){operand_index, role == MATRIX_B ? i->n : i->m, role == MATRIX_C ? i->n : i->k,
                      t, has_pairs ? 2 : 1};
}

static int per_register(const fragment *f) {
    return f->element.bits == 16 ? 2 : 1;
}

static place place_of(const step *s, const fragment *f, int row, int col) {
    const int tile_cols = LANES_IN_ROW * f->per_lane;
    const int tile = col / tile_cols * (f->rows / TILE_ROWS) + row / TILE_ROWS;
    const int index = tile * f->per_lane + col % f->per_lane;
    const unsigned lane = row % TILE_ROWS * LANES_IN_ROW + col % tile_cols / f->per_lane;
    return (place){lane, &element_of(s, f->operand, index / per_register(f))[lane],
                   index % per_register(f) * 2};
}

void run_ldmatrix(const step *s) {
    const instruction *i = s->instruction;
    const int rows = TILE_ROWS * i->width;
    request r = {.active = (lane_mask)((UINT64_C(1) << rows) - 1), 16, 2, LOADS};
    read_addresses(s, 1, HAS(i, shared), &r);
    find_data(s, &r);
    check_loads(s, &r);
    count_request(s, &r);
    const fragment f = {0, rows, TILE_ROWS, i->types[0], 2};
    for (int row = 0; row < rows; row++) {
        const int within = row % TILE_ROWS;
        for (int col = 0; col < TILE_ROWS; col++) {
            const place to = HAS(i, trans) ? place_of(s, &f, row - within + col, within)
                                           : place_of(s, &f, row, col);
            load_value(s, &r, row, (char *)to.whole + to.at, 2 * col, 2);
        }
    }
}

/* A wmma.load or a wmma.store. The matrix in memory may be the transpose of the fragment's. */
typedef struct fragment_access {
    fragment fragment;
    bool is_transposed;
    uint64_t address, ld;
} fragment_access;

/* One request, for the tile of the matrix in memory that starts there. */
static void move_tile(const step *s, const fragment_access *a, int first_row, int first_col,
                      request *r) {
    const fragment *f = &a->fragment;
    const int size = r->element_bytes;
    int rows[WARP_SIZE], cols[WARP_SIZE];
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        rows[lane] = first_row + lane / LANES_IN_ROW;
        cols[lane] = first_col + lane % LANES_IN_ROW * r->bytes / size;
        r->addresses[lane] = a->address + (rows[lane] * a->ld + cols[lane]) * size;
    }
    find_data(s, r);
    count_request(s, r);
    if (r->direction == LOADS) check_loads(s, r);
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t value[2];
        for (int at = 0, col = cols[lane]; at < r->bytes; at += size, col++) {
            const place p = a->is_transposed ? place_of(s, f, col, rows[lane])
                                             : place_of(s, f, rows[lane], col);
            if (r->direction == LOADS)
                load_value(s, r, lane, (char *)p.whole + p.at, at, size);
            else
                move_value(s, (char *)value + at, (char *)p.whole + p.at, size);
        }
        if (r->direction == LOADS) continue;
        check_store(s, r, lane, value);
        move_value(s, r->data[lane], value, r->bytes);
    }
}

/* A fragment of halves has more registers than it needs, which repeat the first. */
static void repeat_registers(const step *s, const fragment *f) {
    const int needed = f->rows * f->cols / WARP_SIZE / per_register(f);
    for (int e = needed; e < s->instruction->operands[f->operand].count; e++)
        for (int lane = 0; lane < WARP_SIZE; lane++)
            move_value(s, &element_of(s, f->operand, e)[lane],
                       &element_of(s, f->operand, e - needed)[lane], sizeof(uint64_t));
}

/* A GPU may fault, or load the wrong elements. */
static void check_alignment(const step *s, const fragment_access *a, int size) {
    const bool by_address = a->address % ROW_ALIGNMENT != 0;
    if (!by_address && a->ld * size % ROW_ALIGNMENT == 0) return;
    const array *in = array_at(s->launch, a->address);
    diagnosis *d = stop_of(s);
    diagnose(d, FLAW_FAULT, s->instruction->at.line, "it gives wmma misaligned rows of %s",
             in != NULL ? in->name : "a matrix");
    add_step(d, s, 0,
             by_address ? "gives a pointer that is not a multiple of 16 bytes"
                        : message_of("gives an ldm of %u", (unsigned)a->ld).text);
    explain(&d->advice,
            "The pointer must be aligned to 32 bytes, and ldm must be a multiple of %d.",
            ROW_ALIGNMENT / size);
    stop_launch(s->launch);
}

void run_fragment_access(const step *s) {
    const instruction *i = s->instruction;
    const bool loads = i->opcode == OP_WMMA_LOAD;
    matrix_role role = HAS(i, a) ? MATRIX_A : MATRIX_C;
    if (HAS(i, b)) role = MATRIX_B;
    fragment_access a = {fragment_of(i, role, !loads, i->types[0]),
                         HAS(i, col) != (role == MATRIX_B)};
    const fragment *f = &a.fragment;
    const int rows = a.is_transposed ? f->cols : f->rows,
              cols = a.is_transposed ? f->rows : f->cols;
    if (rows < TILE_ROWS) stop_as_unsupported(s, NULL);
    const int size = f->element.bits / 8;
    request r = {.active = ALL_LANES, f->per_lane * size, size, loads ? LOADS : STORES};
    if (a.is_transposed && size > 2) r.bytes = size;
    read_addresses(s, loads ? 1 : 0, HAS(i, shared), &r);
    a.address = r.addresses[0];
    a.ld = i->operand_count > 2 ? (uint32_t)operand_of(s, 2)[0] : (uint32_t)cols;
    check_alignment(s, &a, size);
    for (int row = 0; row < rows; row += TILE_ROWS)
        for (int col = 0; col < cols; col += LANES_IN_ROW * r.bytes / size)
            move_tile(s, &a, row, col, &r);
    if (loads) repeat_registers(s, f);
}

/* A fragment's elements, row by row. */
typedef struct elements {
    double values[MOST_ELEMENTS_OF_FRAGMENT];
    traced traced[MOST_ELEMENTS_OF_FRAGMENT];
} elements;

static void gather(const step *s, fragment f, elements *e) {
    for (int row = 0, n = 0; row < f.rows; row++) {
        for (int col = 0; col < f.cols; col++, n++) {
            const place p = place_of(s, &f, row, col);
            e->values[n] = real_value(*p.whole >> 8 * p.at, f.element);
            if (is_tracing(s))
                e->traced[n] =
                    trace_operand(s, p.lane, p.whole, p.at, f.element.bits / 8, e->values[n]);
        }
    }
}

/* Each sum is rounded once, to nearest. Real tensor cores truncate, so their last bits differ. */
void run_mma(const step *s) {
    const instruction *i = s->instruction;
    const bool names_inputs = i->types[3].kind != TYPE_NONE; /* wmma on halves does not */
    const type input = names_inputs ? i->types[1] : (type){TYPE_FLOAT, 16};
    const fragment d = fragment_of(i, MATRIX_C, 0, i->types[0]);
    static elements a, b, c;
    gather(s, fragment_of(i, MATRIX_A, 1, input), &a);
    gather(s, fragment_of(i, MATRIX_B, 2, input), &b);
    gather(s, fragment_of(i, MATRIX_C, 3, i->types[names_inputs ? 3 : 1]), &c);
    for (int row = 0, n = 0; row < i->m; row++) {
        for (int col = 0; col < i->n; col++, n++) {
            double sum = c.values[n];
            tag sources = c.traced[n].tag;
            for (int q = 0; q < i->k; q++)
                sum += a.values[row * i->k + q] * b.values[col * i->k + q];
            for (int q = 0; q < i->k && is_tracing(s); q++)
                sources =
                    trace_product_plus(a.traced[row * i->k + q], b.traced[col * i->k + q], sources);
            const place to = place_of(s, &d, row, col);
            const uint64_t bits = real_bits(sum, d.element, TO_NEAREST_EVEN);
            memcpy((char *)to.whole + to.at, &bits, d.element.bits / 8);
            if (is_tracing(s)) set_tag((char *)to.whole + to.at, d.element.bits / 8, sources);
        }
    }
    s->launch->call->matrix_instructions++;
}
