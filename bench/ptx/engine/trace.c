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

/* Where an undefined value was first used. */
typedef struct source {
    const instruction *instruction;
    diagnosis found; /* if it reaches C */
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

static const char ADVICE[] =
    "Registers, shared memory and new allocations start with whatever was there. Set each "
    "accumulator to 0, and store 0 in any part of a tile that lies beyond an edge.";

/* An instruction keeps its first, so the thread that is named is one of those that did it. Returns
 * NULL if it has one already, and otherwise the diagnosis to fill in. */
static diagnosis *find_source(const step *s, tag *found) {
    int index = trace.source_count - 1;
    while (index >= 0 && trace.sources[index].instruction != s->instruction &&
           trace.source_count < MOST_SOURCES)
        index--;
    *found = tag_of(TAG_UNINITIALISED, index >= 0 ? index : trace.source_count);
    if (index >= 0) return NULL;
    APPEND(trace.sources, trace.source_count, (source){s->instruction});
    return &trace.sources[trace.source_count - 1].found;
}

static tag tag_of_unset_register(const step *s, unsigned lane) {
    tag t = 0;
    diagnosis *d = find_source(s, &t);
    if (d == NULL) return t;
    diagnose(d, FLAW_UNINITIALISED, UNSET_ELSEWHERE, "an uninitialised variable reaches C");
    add_step(d, s, lane, "uses a variable that was never set");
    explain(&d->advice, "%s", ADVICE);
    return t;
}

static tag tag_of_unset_memory(const step *s, unsigned lane, const array *from, int64_t offset,
                               int bytes) {
    tag t = 0;
    diagnosis *d = find_source(s, &t);
    if (d == NULL) return t;
    diagnose(d, FLAW_UNINITIALISED,
             from->space == SPACE_SHARED ? UNSET_IN_SHARED_MEMORY : UNSET_ELSEWHERE,
             "an uninitialised element of %s reaches C", from->name);
    const message element = element_name(from, offset, bytes);
    add_step(d, s, lane, message_of("reads %.200s, which nothing has written", element.text).text);
    explain(&d->advice, "%s", ADVICE);
    return t;
}

void trace_absent_lane(const step *s, unsigned lane, uint32_t *to, int absent) {
    tag t = 0;
    diagnosis *d = find_source(s, &t);
    set_tag(to, sizeof *to, t);
    if (d == NULL) return;
    diagnose(d, FLAW_UNINITIALISED, UNSET_ELSEWHERE, "it shuffles from a thread that is not there");
    add_step(d, s, lane, message_of("reads lane %d, which is not taking part", absent).text);
    explain(&d->advice, "Every thread that a shuffle reads must run it too. Let the others take "
                        "part, with 0 for their value.");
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
            set_tag(value, size, tag_of_unset_memory(s, lane, from, offset + done, size));
    }
}

traced trace_operand(const step *s, unsigned lane, const uint64_t *whole, int at, int bytes,
                     double value) {
    /* By its top, which is where a bfloat16 goes when it is widened. */
    const tag t = tag_at((const char *)whole + at + bytes - 2);
    if (t == 0 && is_unwritten((const char *)whole + at, bytes))
        return (traced){tag_of_unset_register(s, lane)};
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
    *d = trace.sources[index_of(t)].found;
    return true;
}

static bool add_product(product_list *list, node n) {
    const bool is_swapped = kind_of(n.first) == TAG_B;
    const tag a = is_swapped ? n.second : n.first, b = is_swapped ? n.first : n.second;
    if (kind_of(a) == kind_of(b) && kind_of(a) != TAG_NODE)
        list->squared = kind_of(a) == TAG_A ? 'A' : 'B';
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
