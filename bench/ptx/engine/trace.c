#include "ptx/engine/trace.h"

#include <stdlib.h>
#include <string.h>

#include "ptx/engine/sites.h"

/* A tag's kind is in its top bits. The rest is an index in A or B, or in one of the lists below. */
typedef enum tag_kind { TAG_NODE, TAG_A, TAG_B, TAG_UNINITIALISED } tag_kind;
enum { INDEX_BITS = 30, MOST_NODES = 1 << 25, MOST_SOURCES = 1024, MOST_PRODUCTS = 1 << 16 };

/* first * second + addend, or first + addend if second is 0. */
typedef struct node {
    tag first, second, addend;
} node;

/* Where an uninitialised value was first used. */
typedef struct source {
    const instruction *instruction;
    site site;
    message what;
    bool is_shared;
} source;

/* The tags are in a hash table of the pages of the host's memory. */
enum { PAGE_BYTES = 4096, BUCKETS = 1 << 14 };
typedef struct page {
    uintptr_t number;
    struct page *next;
    tag tags[PAGE_BYTES / 2];
} page;

static struct {
    page *buckets[BUCKETS];
    node *nodes;
    source *sources;
    int node_count, source_count;
    bool is_incomplete;
} trace;

static tag tag_of(tag_kind kind, int64_t index) {
    return (tag)kind << INDEX_BITS | (tag)index;
}

static tag_kind kind_of(tag t) {
    return (tag_kind)(t >> INDEX_BITS);
}

static int index_of(tag t) {
    return (int)(t & ((1 << INDEX_BITS) - 1));
}

void trace_begin(void) {
    for (int b = 0; b < BUCKETS; b++) {
        while (trace.buckets[b] != NULL) {
            page *first = trace.buckets[b];
            trace.buckets[b] = first->next;
            free(first);
        }
    }
    free(trace.nodes);
    free(trace.sources);
    memset(&trace, 0, sizeof trace);
    APPEND(trace.nodes, trace.node_count, (node){0}); /* so that no node has the tag 0 */
}

static tag *slot_of(const void *at, bool creates) {
    const uintptr_t number = (uintptr_t)at / PAGE_BYTES;
    page **link = &trace.buckets[number % BUCKETS];
    while (*link != NULL && (*link)->number != number) link = &(*link)->next;
    if (*link == NULL) {
        if (!creates) return NULL;
        *link = allocate_zeros(1, sizeof **link);
        (*link)->number = number;
    }
    return &(*link)->tags[(uintptr_t)at % PAGE_BYTES / 2];
}

tag tag_at(const void *at) {
    const tag *slot = slot_of(at, false);
    return slot != NULL ? *slot : 0;
}

void set_tag(void *at, int bytes, tag t) {
    for (int done = 0; done < bytes; done += 2) {
        tag *slot = slot_of((char *)at + done, t != 0);
        if (slot != NULL) *slot = t;
    }
}

void trace_forget(const void *at, size_t bytes) {
    for (size_t done = 0, part; done < bytes; done += part) {
        const char *first = (const char *)at + done;
        part = PAGE_BYTES - (uintptr_t)first % PAGE_BYTES;
        if (part > bytes - done) part = bytes - done;
        tag *slot = slot_of(first, false);
        if (slot != NULL) memset(slot, 0, part / 2 * sizeof *slot);
    }
}

void trace_copy(void *to, const void *from, int bytes) {
    for (int done = 0; done < bytes; done += 2)
        set_tag((char *)to + done, 2, tag_at((const char *)from + done));
}

static bool is_unwritten(const void *at, int bytes) {
    for (int i = 0; i < bytes; i++)
        if (((const unsigned char *)at)[i] != UNWRITTEN_BYTE) return false;
    return true;
}

/* An instruction keeps its first, so the thread that is named is one of those that did it. */
static tag tag_of_source(const step *s, unsigned lane, const array *from, int64_t offset,
                         int bytes) {
    for (int i = trace.source_count - 1; i >= 0; i--)
        if (trace.sources[i].instruction == s->instruction || trace.source_count == MOST_SOURCES)
            return tag_of(TAG_UNINITIALISED, i);
    diagnosis d = {FLAW_NONE};
    add_step(&d, s, lane,
             from == NULL ? "uses a variable that was never set"
                          : message_of("reads %.200s, which nothing has written",
                                       element_name(from, offset, bytes).text)
                                .text);
    const message what = from == NULL ? message_of("an uninitialised variable")
                                      : message_of("an uninitialised element of %s", from->name);
    APPEND(trace.sources, trace.source_count,
           (source){s->instruction, d.sites[0], what, from != NULL && from->space == SPACE_SHARED});
    return tag_of(TAG_UNINITIALISED, trace.source_count - 1);
}

void trace_load(const step *s, unsigned lane, void *to, int bytes, const array *from,
                int64_t offset) {
    const int size = bytes < 4 ? bytes : 4;
    for (int done = 0; done < bytes && size > 1; done += size) {
        char *value = (char *)to + done;
        const int64_t index = (offset + done + from->band_bytes) / (int64_t)sizeof(float);
        if (from->is_input)
            set_tag(value, size, tag_of(from->name[0] == 'A' ? TAG_A : TAG_B, index));
        else if (is_unwritten(value, size) && tag_at(value) == 0)
            set_tag(value, size, tag_of_source(s, lane, from, offset + done, size));
    }
}

traced trace_operand(const step *s, unsigned lane, const uint64_t *whole, int at, int bytes,
                     double value) {
    /* By its top, which is where a bfloat16 goes when it is widened. */
    const tag t = tag_at((const char *)whole + at + bytes - 2);
    if (t == 0 && is_unwritten((const char *)whole + at, bytes))
        return (traced){tag_of_source(s, lane, NULL, 0, bytes)};
    return (traced){t, value == 0};
}

static tag add_node(node n) {
    const tag parts[] = {n.first, n.second, n.addend};
    for (int i = COUNT_OF(parts) - 1; i >= 0; i--)
        if (kind_of(parts[i]) == TAG_UNINITIALISED) return parts[i];
    trace.is_incomplete |= trace.node_count == MOST_NODES;
    if (trace.is_incomplete) return 0;
    APPEND(trace.nodes, trace.node_count, n);
    return tag_of(TAG_NODE, trace.node_count - 1);
}

tag trace_sum(tag a, tag b) {
    return a == 0 || b == 0 ? a | b : add_node((node){a, 0, b});
}

/* A factor with no tag, such as alpha, is left out. */
tag trace_product_plus(traced a, traced b, tag addend) {
    if (a.tag != 0 && b.tag != 0) return add_node((node){a.tag, b.tag, addend});
    const tag scaled = a.tag | b.tag;
    const bool is_nothing = a.tag == 0 ? a.is_zero : b.is_zero;
    return trace_sum(is_nothing && kind_of(scaled) != TAG_UNINITIALISED ? 0 : scaled, addend);
}

static tag tag_of_output(const float *output) {
    return tag_at((const char *)output + 2);
}

bool trace_uninitialised(const float *output, diagnosis *d) {
    const tag t = tag_of_output(output);
    if (kind_of(t) != TAG_UNINITIALISED) return false;
    const source *from = &trace.sources[index_of(t)];
    append_site(d, &from->site);
    explain(&d->advice, "Registers, shared memory and new allocations start with whatever was "
                        "there. Set each accumulator to 0, and store 0 in any part of a tile that "
                        "lies beyond an edge.");
    return diagnose(d, FLAW_UNINITIALISED,
                    from->is_shared ? UNSET_IN_SHARED_MEMORY : UNSET_ELSEWHERE, "%.200s reaches C",
                    from->what.text);
}

static bool add_product(product_list *list, node n) {
    const bool is_swapped = kind_of(n.first) == TAG_B;
    const tag a = is_swapped ? n.second : n.first, b = is_swapped ? n.first : n.second;
    if (kind_of(a) != TAG_A || kind_of(b) != TAG_B || list->count == MOST_PRODUCTS) return false;
    APPEND(list->at, list->count, (product){index_of(a) - BAND_FLOATS, index_of(b) - BAND_FLOATS});
    return true;
}

product_list trace_products(const float *output) {
    product_list list = {0};
    tag *stack = NULL;
    int depth = 0;
    bool is_a_sum = !trace.is_incomplete;
    APPEND(stack, depth, tag_of_output(output));
    while (depth > 0 && is_a_sum) {
        const tag t = stack[--depth];
        is_a_sum = kind_of(t) == TAG_NODE;
        if (!is_a_sum || t == 0) continue;
        const node n = trace.nodes[index_of(t)];
        APPEND(stack, depth, n.addend);
        if (n.second == 0)
            APPEND(stack, depth, n.first);
        else
            is_a_sum = add_product(&list, n);
    }
    free(stack);
    if (!is_a_sum) list.count = 0;
    return list;
}
