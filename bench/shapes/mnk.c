#include "shapes/mnk.h"

#include <string.h>

#include "shapes/columns.h"
#include "shapes/number.h"

/* Also the multiplication sign. */
static bool take_times(span *text) {
    return take_text(text, "x") || take_text(text, "X") || take_text(text, "\xC3\x97");
}

int split_mnk(span text, span parts[3]) {
    int count = 0;
    for (const char *start = text.at;;) {
        const span part = {start, text.at};
        const bool last = is_empty(text);
        if (!last && !take_times(&text)) {
            text.at++;
            continue;
        }
        if (count < 3) parts[count] = trimmed(part);
        count++;
        if (last) return count;
        start = text.at;
    }
}

bool is_mnk(span text) {
    span parts[3];
    return split_mnk(text, parts) == 3 && is_whole(parts[0]) && is_whole(parts[1]) &&
           is_whole(parts[2]);
}

const char *order_in_heading(span heading) {
    static const char *const orders[][2] = {{"mnk", "mxnxk"}, {"mkn", "mxkxn"}, {"nmk", "nxmxk"},
                                            {"nkm", "nxkxm"}, {"kmn", "kxmxn"}, {"knm", "kxnxm"}};
    const keyword name = keyword_of(heading);
    if (strchr(name.text, 'k') == NULL) return NULL;
    for (int i = 0; i < COUNT_OF(orders); i++)
        if (strstr(name.text, orders[i][0]) != NULL || strstr(name.text, orders[i][1]) != NULL)
            return orders[i][0];
    return NULL;
}

bool read_mnk(reader *r, const span parts[3], const char *order, problem *p) {
    for (int i = 0; i < 3; i++)
        if (!read_field(r, field_named((span){order + i, order + i + 1}), parts[i], false, p))
            return false;
    return true;
}
