/* What the tests of shape files share: reading a text, and the list as one line. */
#pragma once
#include <inttypes.h>

#include "expect.h"
#include "shapes/load.h"

static const problem plain = {.alpha = 1, .seed = 1, .batch = 1, .incx = 1, .incy = 1, .calls = 1};
static shape_list list;
static message why;

static inline bool parse(const char *text) {
    shape_list_free(&list);
    why.text[0] = '\0';
    return parse_shapes("f", text, &plain, &list, &why);
}

#define APPEND(buffer, ...)                                                                        \
    snprintf((buffer) + strlen(buffer), sizeof(buffer) - strlen(buffer), __VA_ARGS__)
#define PICK(state, array) ((array)[random_below((state), COUNT_OF(array))])

/* Such as "1x2x3 rTN b4 *2; 5x5x5 cNN": row-major, a batch of 4, two calls. */
static inline message listing(void) {
    message all = {""};
    for (const problem *p = list.at; p < list.at + list.count; p++) {
        APPEND(all.text, "%s%dx%dx%d %c%c%c", p > list.at ? "; " : "", p->size.m, p->size.n,
               p->size.k, "cr"[p->row_major], "NT"[p->transa], "NT"[p->transb]);
        if (p->routine == ROUTINE_BATCHED) APPEND(all.text, " b%d", p->batch);
        if (p->routine == ROUTINE_SGEMV) APPEND(all.text, " v%d,%d", p->incx, p->incy);
        if (p->calls != 1) APPEND(all.text, " *%" PRId64, p->calls);
    }
    return all;
}

static inline void expect_listing(const char *text, const char *expected) {
    if (EXPECT(parse(text), why.text))
        EXPECT(strcmp(listing().text, expected) == 0, listing().text);
}
