#include "shapes/reader.h"

#include <inttypes.h>

#include "shapes/columns.h"
#include "shapes/number.h"

bool count_row(reader *r) {
    r->list->rows++;
    return ++r->rows <= MAX_ROWS || explain(r->why, "this is past the limit of %d rows", MAX_ROWS);
}

bool read_quantity(reader *r, quantity wanted, span text, bool decimal_comma, int64_t *value) {
    if (is_empty(text)) return explain(r->why, "%s is missing", wanted.name);
    const char *fault = parse_whole(text, decimal_comma, value);
    if (fault != NULL)
        return explain(r->why, "%s is %s, which %s", wanted.name, quoted(text).text, fault);
    return (*value >= wanted.least && *value <= wanted.most) ||
           explain(r->why, "%s is %s, but must be from %" PRId64 " to %" PRId64, wanted.name,
                   quoted(text).text, wanted.least, wanted.most);
}

static const char *routine_fault(const problem *p) {
    if (p->routine != ROUTINE_SGEMV)
        return p->incx == 1 && p->incy == 1 ? NULL : "only sgemv has an incx or incy other than 1";
    if (p->size.n != 1) return "n must be 1 for sgemv, where op(A) is m x k";
    if (p->transb) return "transb must be N for sgemv, whose B is the vector x";
    if (p->batch > 1) return "batch must be 1 for sgemv";
    return p->incx != 0 && p->incy != 0 ? NULL : "incx and incy must not be 0";
}

bool add_problem(reader *r, problem p, repeat_rule rule) {
    const char *fault = routine_fault(&p);
    if (fault != NULL) return explain(r->why, "%s", fault);
    if (p.batch > 1) p.routine = ROUTINE_BATCHED;
    r->last_added = shape_list_add(r->list, &p, rule);
    /* Only several files together can pass these. */
    if (r->list->count > MAX_ROWS)
        return explain(r->why, "this is past the limit of %d distinct shapes", MAX_ROWS);
    return r->list->at[r->last_added].calls <= MAX_CALLS * MAX_ROWS ||
           explain(r->why, "this is past the limit of 1e18 calls of one shape");
}
