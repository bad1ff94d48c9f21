#include "shapes/list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct identity {
    int at[FIELD_CALLS];
} identity;

static identity identity_of(const problem *p) {
    return (identity){{p->size.m, p->size.n, p->size.k, p->transa, p->transb, p->row_major,
                       (int)p->routine, p->batch, p->incx, p->incy}};
}

/* The problem's slot, or the free one where it belongs. */
static int *find_slot(const shape_list *list, const problem *p) {
    const identity sought = identity_of(p);
    uint64_t hash = 0;
    for (int i = 0; i < COUNT_OF(sought.at); i++) hash = scramble(hash + (uint32_t)sought.at[i]);
    for (;; hash++) {
        int *slot = &list->slots[hash % (2 * (uint64_t)list->capacity)];
        if (*slot == 0) return slot;
        const identity held = identity_of(&list->at[*slot - 1]);
        if (memcmp(&held, &sought, sizeof held) == 0) return slot;
    }
}

static void grow(shape_list *list) {
    list->capacity = list->capacity > 0 ? 2 * list->capacity : 64;
    const size_t slots = 2 * (size_t)list->capacity;
    list->at = resize_array(list->at, list->capacity, sizeof *list->at);
    list->fingerprints =
        resize_array(list->fingerprints, list->capacity, sizeof *list->fingerprints);
    list->slots = resize_array(list->slots, slots, sizeof *list->slots);
    memset(list->slots, 0, slots * sizeof *list->slots);
    for (int i = 0; i < list->count; i++) *find_slot(list, &list->at[i]) = i + 1;
}

int shape_list_add(shape_list *list, const problem *p, repeat_rule rule) {
    if (list->count == list->capacity) grow(list);
    int *slot = find_slot(list, p);
    if (*slot == 0) {
        list->at[list->count] = *p;
        list->fingerprints[list->count] = (fingerprint){0, 0};
        *slot = ++list->count;
        return *slot - 1;
    }
    int64_t *calls = &list->at[*slot - 1].calls;
    if (rule == REPEATS_ADD_UP)
        *calls += p->calls;
    else if (p->calls > *calls)
        *calls = p->calls;
    return *slot - 1;
}

void shape_list_free(shape_list *list) {
    free(list->at);
    free(list->fingerprints);
    free(list->slots);
    *list = (shape_list){0};
}

void shape_list_ignore(shape_list *list, span column) {
    const message name = quoted(column);
    if (is_empty(column) || strstr(list->ignored, name.text) != NULL) return;
    const size_t used = strlen(list->ignored), room = sizeof list->ignored - used;
    if (snprintf(list->ignored + used, room, "%s%s", used > 0 ? ", " : "", name.text) < (int)room)
        return;
    list->ignored[used] = '\0';
    list->more_ignored = true;
}

static void note_skipped(message *account, int count, const char *noun, const char *cause) {
    if (count > 0)
        *account =
            message_of("%s; skipped %d %s%s %s", account->text, count, noun, plural(count), cause);
}

message shape_list_account(const shape_list *list) {
    message account = message_of("%d distinct shape%s of %d listed", list->count,
                                 plural(list->count), list->rows);
    note_skipped(&account, list->not_fp32, "product", "as not FP32");
    note_skipped(&account, list->empty_products, "product", "with a dimension of 0");
    note_skipped(&account, list->notes, "row", "of headings or totals");
    note_skipped(&account, list->commented_out, "row", "commented out by \"# \"");
    note_skipped(&account, list->cut_short, "line", "cut short at the end");
    note_skipped(&account, list->missing_start, "line", "whose start is missing");
    note_skipped(&account, list->above_start, "line", "of numbers above the list");
    note_skipped(&account, list->empty_files, "file", "with no product");
    if (list->ignored[0] == '\0') return account;
    return message_of("%s; ignored columns: %s%s", account.text, list->ignored,
                      list->more_ignored ? " and others" : "");
}
