/* The value of --sizes. */
#include "expect.h"
#include "shapes/sizes.h"

static size_list sizes;
static message why;

static message listing(void) {
    message text = {""};
    for (int i = 0; i < sizes.count; i++) {
        const message before = text;
        explain(&text, "%s%s%dx%dx%d", before.text, i > 0 ? "," : "", sizes.at[i].m, sizes.at[i].n,
                sizes.at[i].k);
    }
    return text;
}

static void test_examples(void) {
    static const char *const accepted[][2] = {
        {"7", "7x7x7"},
        {"1x2x3,4", "1x2x3,4x4x4"},
        {" 1 X 2 \xC3\x97 3 , 4 ", "1x2x3,4x4x4"},
        {"2:7:2", "2x2x2,4x4x4,6x6x6"},
        {"3:12:x2", "3x3x3,6x6x6,12x12x12"},
        {"2000000000:2000000000:x2000000000", "2000000000x2000000000x2000000000"},
    };
    static const char *const refused[][2] = {
        {"", "is not N, MxNxK"},
        {"1,", "is not"},
        {"1x2", "\"1x2\" is not"},
        {"1x2x3x4", "is not"},
        {"-4", "is not"},
        {"1.5", "is not"},
        {"1e3", "is not"},
        {"1 024", "is not"},
        {"1:9", "is not"},
        {"0", "outside 1 to"},
        {"1:9:0", "outside 1 to"},
        {"2000000001", "outside 1 to"},
        {"99999999999999999999999", "outside 1 to"},
        {"4,096", "write 4096"},
        {"9:1:1", "ends before it starts"},
        {"1:9:x1", "factor of 2"},
        {"1:2000000000:1", "limit of 10000"},
    };
    for (int i = 0; i < COUNT_OF(accepted); i++) {
        EXPECT(parse_sizes(accepted[i][0], ROUTINE_SGEMM, &sizes, &why), accepted[i][0]);
        EXPECT(strcmp(listing().text, accepted[i][1]) == 0, accepted[i][0]);
    }
    for (int i = 0; i < COUNT_OF(refused); i++) {
        EXPECT(!parse_sizes(refused[i][0], ROUTINE_SGEMM, &sizes, &why), refused[i][0]);
        EXPECT_TEXT(why.text, refused[i][1]);
    }
}

static void test_thousands(void) {
    static const char *const ambiguous[][3] = {{"1,760x128x512", "1,760x128x512", "1760x128x512"},
                                               {"8x8x16,384,9", "8x8x16,384", "8x8x16384"},
                                               {"64,1,760x8x2,560", "1,760x8x2,560", "1760x8x2560"},
                                               {"8,192", "8,192", "8192"},
                                               {"1024,16,384", "16,384", "16384"}};
    for (int i = 0; i < COUNT_OF(ambiguous); i++) {
        EXPECT(parse_sizes(ambiguous[i][0], ROUTINE_SGEMM, &sizes, &why), why.text);
        message both;
        explain(&both, "\"%s\" as separate sizes. If you mean %s,", ambiguous[i][1],
                ambiguous[i][2]);
        EXPECT_TEXT(sizes.warning.text, both.text);
    }
    static const char *const clear[] = {"32,64,128,256,512,768", "64,512",     "1, 760x128x512",
                                        "64x64x64,128x128x128",  "1,1760x8x8", "1024,128x8x8",
                                        "1,128:512:x2"};
    for (int i = 0; i < COUNT_OF(clear); i++)
        EXPECT(parse_sizes(clear[i], ROUTINE_SGEMM, &sizes, &why) && sizes.warning.text[0] == '\0',
               clear[i]);
}

/* Any text is either refused with a reason, or gives sizes that are in range and read back the
 * same. */
static void test_random_text(uint64_t *state) {
    static const char alphabet[] = "0112234599xx::,, -.\xC3\x97";
    char text[12] = "";
    for (int i = random_below(state, sizeof text); i-- > 0;)
        text[i] = alphabet[random_below(state, sizeof alphabet - 1)];
    why.text[0] = '\0';
    if (!parse_sizes(text, ROUTINE_SGEMM, &sizes, &why)) {
        EXPECT_TEXT(why.text, "--sizes: ");
        return;
    }
    EXPECT(sizes.count > 0 && sizes.at[0].m > 0 && sizes.at[0].n > 0 && sizes.at[0].k > 0, text);
    if (sizes.count > 8) return;
    const message first = listing();
    EXPECT(parse_sizes(first.text, ROUTINE_SGEMM, &sizes, &why) &&
               strcmp(listing().text, first.text) == 0,
           text);
}

int main(void) {
    test_examples();
    test_thousands();
    uint64_t state = 1;
    for (int i = 0; i < 50000; i++) test_random_text(&state);
    return conclude();
}
