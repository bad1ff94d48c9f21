/* Lists that grow at their ends. One that starts as NULL and 0 needs no record of its capacity. */
#pragma once
#include "core/common.h"

/* Makes room for one more at the end of a list, whose capacity is a power of two. */
static inline void *with_room(void *list, int count, size_t size) {
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? resize_array(list, count == 0 ? 1 : 2 * (size_t)count, size) : list;
}

#define APPEND(list, count, ...)                                                                   \
    ((list) = with_room(list, count, sizeof *(list)), (list)[(count)++] = (__VA_ARGS__))
