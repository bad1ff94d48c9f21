/* Where each value came from. Every two bytes of the registers and of memory may have a tag, which
 * is a node in a graph of the arithmetic, so that a wrong output can be followed back. It is slow,
 * and so is used only to explain a failure. */
#pragma once
#include "ptx/engine/launch.h"

typedef uint32_t tag; /* 0 for a value that owes nothing to A or B */

/* Starts afresh. */
void trace_begin(void);

void trace_forget(const void *at, size_t bytes);
void trace_copy(void *to, const void *from, int bytes);

/* After a load into `to`: it may be an element of A or B, or never have been written. */
void trace_load(const step *s, unsigned lane, void *to, int bytes, const array *from,
                int64_t offset);

/* After a shuffle from a lane that is not taking part. */
void trace_absent_lane(const step *s, unsigned lane, uint32_t *to, int absent);

/* A value that arithmetic uses. Its register is `whole`. */
typedef struct traced {
    tag tag;
    bool is_zero;
} traced;
traced trace_operand(const step *s, unsigned lane, const uint64_t *whole, int at, int bytes,
                     double value);

tag trace_product_plus(traced a, traced b, tag addend);
tag trace_sum(tag a, tag b);

tag tag_at(const void *at); /* of two bytes */
void set_tag(void *at, int bytes, tag t);

/* As in the interpreter's interface. */
bool trace_uninitialised(const float *output, diagnosis *d);
product_list trace_products(const float *output);
