/* Text stays text in a cell. */
#include <stdlib.h>

#include "csv.h"
#include "expect.h"

static void expect_cell(const char *text, const char *want) {
    char *got = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&got, &length);
    csv_text(out, text);
    fclose(out);
    EXPECT(strcmp(got, want) == 0, got);
    free(got);
}

int main(void) {
    expect_cell("", "");
    expect_cell("NVIDIA H100 80GB HBM3", "NVIDIA H100 80GB HBM3");
    expect_cell("C(1, 0)", "\"C(1, 0)\"");
    expect_cell("a \"b\"", "\"a \"\"b\"\"\"");
    expect_cell("two\nlines", "\"two\nlines\"");
    expect_cell("=1+1", "'=1+1");
    expect_cell("@SUM(A1,A2)", "\"'@SUM(A1,A2)\"");
    return conclude();
}
