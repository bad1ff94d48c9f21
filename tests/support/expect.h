/* The tests' one assertion. A failed one is reported, and the test goes on. */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int expectations, failures;

/* `about` is any text that helps to find the failing input. */
#define EXPECT(condition, about) expect((condition), #condition, (about), __FILE__, __LINE__)
#define EXPECT_TEXT(text, part) EXPECT(strstr((text), (part)) != NULL, (text))

static inline bool expect(bool holds, const char *condition, const char *about, const char *file,
                          int line) {
    expectations++;
    if (!holds && failures++ < 20)
        printf("%s:%d: expected %s\n  on: %s\n", file, line, condition, about);
    return holds;
}

/* The exit code. A test that expected nothing has not passed. */
static inline int conclude(void) {
    printf("%d expectations, %d failed\n", expectations, failures);
    return failures > 0 || expectations == 0;
}
