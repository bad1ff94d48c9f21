/* Shape files: each format, the forms that spreadsheets give it, and what must be refused. */
#include <math.h>

#include "shape_listing.h"
#include "shapes/number.h"
#include "shapes/sizes.h"

static void test_numbers(void) {
    static const struct {
        const char *text;
        int64_t value;
    } good[] = {{"7", 7},
                {"+7", 7},
                {"-7", -7},
                {"1760.0", 1760},
                {"1760,00", 1760},
                {"1760.000", 1760},
                {"1,760", 1760},
                {"1,000", 1000},
                {"1 760", 1760},
                {"1\xC2\xA0"
                 "760",
                 1760},
                {"1\xE2\x80\xAF"
                 "760",
                 1760},
                {"1'760", 1760},
                {"1,760.00", 1760},
                {"1.760,00", 1760},
                {"1.000.000", 1000000},
                {"1e+05", 100000},
                {"1.760E3", 1760},
                {"1.760000e+03", 1760}};
    int64_t value = 0;
    for (int i = 0; i < COUNT_OF(good); i++)
        EXPECT(parse_whole(span_of(good[i].text), false, &value) == NULL && value == good[i].value,
               good[i].text);
    static const char *const bad[][2] = {
        {"1.024", "ambiguous"},  {"16.000", "ambiguous"}, {"024", "leading zero"},
        {"1.02E+03", "rounded"}, {"1.5", "whole"},        {"1,76", "whole"},
        {"1760,500", "whole"},   {"1,000,0", "whole"},    {"1 76", "whole"},
        {"1,024.024", "whole"},  {"4k", "whole"},         {"0x40", "whole"},
        {"1e", "whole"},         {"1e-3", "whole"},       {"nan", "whole"}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        const char *fault = parse_whole(span_of(bad[i][0]), false, &value);
        EXPECT(fault != NULL && strstr(fault, bad[i][1]) != NULL, bad[i][0]);
    }
    EXPECT(parse_whole(span_of("1,000"), true, &value) != NULL, "it could be 1, to three places");
}

static void test_accepted(void) {
    static const char *const files[][2] = {
        {"K,note,N,M\n3,\"a, \"\"b\"\"\nc\",2,1", "1x2x3 cNN"},
        {"m,n,k,transa,transb,layout,batch\n1,2,3,TRUE,false,Row-Major,4\n1,2,3,,,,\n1,2,3,n,t,col,"
         "1\n",
         "1x2x3 rTN b4; 1x2x3 cNN; 1x2x3 cNT"},
        {"m,n,k\n5,5,5\n1,2,3\n5,5,5\n", "5x5x5 cNN *2; 1x2x3 cNN"},
        {"m,n,k,calls\n5,5,5,10\n5,5,5,3\n", "5x5x5 cNN *13"},
        {"kernel,outcome,m,n,k,calls\na,ok,5,5,5,10\nb,wrong,5,5,5,10\n", "5x5x5 cNN *10"},
        {"m,n,k,input,pad,offset,seed\n5,5,5,signed,0,0,1\n5,5,5,huge,0,0,1\n", "5x5x5 cNN"},
        {"m,n,k,input,seed\n5,5,5,cats,1\n5,5,5,dogs,1\n", "5x5x5 cNN *2"},
        {"m,n,k,opA,op_b,batchCount\n1,2,3,T,N,4\n", "1x2x3 cTN b4"},
        {"m,n,k,Op A,opB\n1,2,3,N,T\n", "1x2x3 cNT"},
        {"name,m,n,k\n\"# of heads\",1,2,3\n", "1x2x3 cNN"},
        {"m | n | k\n--- | :-: | --:\n1 | 2 | 3\n", "1x2x3 cNN"},
        {"| name | m | n | k |\n|---|---|---|---|\n| a | 1 | 2 | 3 |\n| Total | 1 | 2 | 3 |\n",
         "1x2x3 cNN"},
        {"m,n,k,routine,batch,incx,incy\n4,1,5,sgemv,1,-2,3\n4,1,5,batched,1,1,1\n4,1,5,sgemm,1,1,"
         "1\n",
         "4x1x5 cNN v-2,3; 4x1x5 cNN b1; 4x1x5 cNN"},
        {"Sizes m n k \"draft\n\nm;n;k\n;;\nTraining;;\n1 024;2;3;\n", "1024x2x3 cNN"},
        {"name,m,n,k\n,-,-,-\nfc,1,2,3\nTotal,1,2,3\n", "1x2x3 cNN"},
        {"sep=:\nm:n:k\n1:2:3\n", "1x2x3 cNN"},
        {"m,n,k\n1,2,3\n\xEF\xBB\xBFk,n,m\n1,2,3\n", "1x2x3 cNN; 3x2x1 cNN"},
        {"# m n k\n1.0e+00  2 3\n# 4 5 6\n", "1x2x3 cNN"},
        {"# m,n,k\nk,n,m\n1,2,3\n", "3x2x1 cNN"},
        {"id,m,n,k\n#1,1,2,3\n", "1x2x3 cNN"},
        {"My 2 boxes\n1x2x3\n\n\"1 X 2 \xC3\x97 3\",, # again\n4x5x6, 7x8x9\n",
         "1x2x3 cNN *2; 4x5x6 cNN; 7x8x9 cNN"},
        {"1,024x8x8\n\"8x8x16,384\"\n", "1024x8x8 cNN; 8x8x16384 cNN"},
    };
    for (int i = 0; i < COUNT_OF(files); i++) expect_listing(files[i][0], files[i][1]);
}

static void test_refused(void) {
    static const char *const files[][2] = {
        {" \n", "f: is empty"},
        {"m,n,k\n", "a header, but no shapes"},
        {"hello\n", "has no header"},
        {"1,2,3\n", "line 1: \"1,2,3\" is not MxNxK, and no header"},
        {"title\nm,n,depth\n1,2,3\n", "line 2: the header has no column named k"},
        {"m,n,k,M\n1,2,3,4\n", "line 1: columns 1 and 4 both give m"},
        {"m,n,k,transa,trans_a\n", "both give transa"},
        {"m,n,k,transa,opA\n", "columns 4 and 5 both give transa"},
        {"name,m,n,k\n# of heads,1,2,3\n", "no shapes but those commented out"},
        {"|m|n|k|\n|-|-|-|\n|1|--|3|\n", "line 3: n is \"--\""},
        {"64x64x64 128x128x128\n", "Put commas between shapes"},
        {"m,n,k\n1,760,2,3\n", "line 2: the row has 4 cells, but the header has 3"},
        {"m,n,k,note\n1,760,2,3,\n", "needs quotes"},
        {"m,n,k,note\n1,024,2,3\n", "leading zero"},
        {"m,n,k,transa\n1,2,3,T\n1,2,3", "line 3: the row has 3 cells"},
        {"set,m,n,k\na;1;2;3\n", "line 2: the row has 1 cell,"},
        {"m,n,k,note\n1,2,3,\"a\nb\"\n1,,3,\n", "line 4: n is missing"},
        {"m,n,k,note\n1,2,3,\"a\n4,5,6,b\n", "line 2: a quote is opened"},
        {"m,n,k\n\"1\"2,2,3\n", "after its closing quote"},
        {"m,n,k\n#REF!,2,3\n", "m is \"#REF!\""},
        {"m,n,k\nB,T,C\n", "m is \"B\""},
        {"m,n,k\n0,2,3\n", "m is \"0\", but must be from 1 to 2000000000"},
        {"m,n,k\n1,2,99999999999999999999999\n", "must be from 1 to"},
        {"m,n,k\n1,2,3\x1B[2J\n", "k is \"3\\x1B[2J\""},
        {"m,n,k,batch\n1,2,3,-1\n", "batch is \"-1\""},
        {"m,n,k,transb\n1,2,3,maybe\n", "transb is \"maybe\", but must be N, T"},
        {"m,n,k,layout\n1,2,3,C\n", "must be row or col"},
        {"m,n,k,routine\n1,2,3,sgemv\n", "n must be 1"},
        {"m,n,k,routine,incx\n1,1,3,sgemv,0\n", "must not be 0"},
        {"m,n,k,routine,batch\n1,1,3,sgemv,2\n", "batch must be 1"},
        {"m,n,k,incy\n1,1,3,2\n", "only sgemv"},
        {"64x64\n1x2x3\n", "line 1: \"64x64\" is not MxNxK"},
        {"fc1 4x5x6\n1x2x3\n", "line 1: \"fc1 4x5x6\" is not MxNxK"},
        {"1x2x3\nfc1 4x5x6\n", "line 2: m is \"fc1 4\""},
        {"1x2x3\nand so on\n", "line 2"},
        {"64x64x64,128\n", "ambiguous"},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        EXPECT(!parse(files[i][0]), files[i][0]);
        EXPECT_TEXT(why.text, files[i][1]);
    }
}

static void test_other_logs(void) {
    static const char *const logs[] = {
        "MKL_VERBOSE SGEMM(N,T,64,64,64,0x7ffc,0x7f10,64,0x7f20,64,0x7ffd,0x7f30,64) 21.5us\n",
        "onednn_verbose,exec,cpu,matmul,gemm:jit,undef,src_f32::blocked:ab,,,8x4:4x2,0.01\n",
        "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 8 -n 8 -k 8\n",
        "I! cuBLAS (v12.0) function cublasSgemm_v2() called:\ni!  m: type=int; val=64\n",
        "2025-01-01 10:00:00 step 1, loss 0.5\n",
        "gemm, m, 64, n, 64, k, 64\n",
        "gemm, m, 64, n, 64\n",
        "A=0X10 B=0X20 C=0X30 D=0X40 E=0X50\n"};
    for (int i = 0; i < COUNT_OF(logs); i++) {
        EXPECT(!parse(logs[i]) && strstr(why.text, "commas") == NULL, logs[i]);
        EXPECT_TEXT(why.text, "a CSV with columns m, n and k, lines of MxNxK, or a trace");
        EXPECT_TEXT(why.text, "CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=trace_%i.log");
    }
}

static void test_account(void) {
    static const char *const files[][2] = {
        {"m,n,k,batch_size,order,\n1,2,3,8,1,\n", "; ignored columns: \"batch_size\", \"order\""},
        {"a,m,n,k\nx,1,2,3\na,m,n,k,\x1B[2J\n", "; ignored columns: \"a\", \"\\x1B[2J\""},
        {"kernel,outcome,m,n,k\na,ok,1,2,3\n", ""},
        {"m,n,k,input,pad,offset,seed\n1,2,3,signed,0,0,1\n", ""},
        {"| m | n | k |\n|---|---|---|\n| 1 | 2 | 3 |\n", ""},
        {"4,5,6\nm,n,k\n1,2,3\n", "; skipped 1 line of numbers above the list"},
        {"Run 2025-01-02 10:00:00\nm=4 n=5 k=6\n1x2x3\n",
         "; skipped 1 line of numbers above the list"},
        {"# m x n x k\n#2 4x5x6\n1x2x3 # 7x8x9\n", "; skipped 1 row commented out by \"# \""},
        {"m,n,k\n# 2 layers, \"wide\n1,2,3\n", ""},
        {"name,m,n,k\n# of heads,64,64,64\nfc,1,2,3\n",
         "; skipped 1 row commented out by \"# \"; ignored columns: \"name\""}};
    for (int i = 0; i < COUNT_OF(files); i++) {
        EXPECT(parse(files[i][0]), why.text);
        message expected;
        explain(&expected, "1 distinct shape of 1 listed%s", files[i][1]);
        const message account = shape_list_account(&list);
        EXPECT(strcmp(account.text, expected.text) == 0, account.text);
    }

    char wide[4000] = "m,n,k";
    for (int i = 0; i < 200; i++) APPEND(wide, ",column %d", i);
    APPEND(wide, "\n1,2,3\n");
    EXPECT(parse(wide), why.text);
    EXPECT_TEXT(shape_list_account(&list).text, "ignored columns: \"column 0\", \"column 1\", ");
    EXPECT_TEXT(shape_list_account(&list).text, "\" and others");
}

#define ENTRY(function, a, b, d, compute)                                                          \
    "[2025-01-01 10:00:00][cublasLt][7][Trace][cublasLt" function "] A=0X10 Adesc=[" a             \
    "] B=0X20 Bdesc=[" b "] C=0X30 Cdesc=[" d "] D=0X30 Ddesc=[" d                                 \
    "] computeDesc=[computeType=" compute "] algo=[algoId=1] beta=0"
#define F32(rows, cols) "type=R_32F rows=" #rows " cols=" #cols " ld=99"
#define BY_ROWS " order=ORDER_ROW"
#define PLAIN ENTRY("SSSMatmul", F32(2, 4), F32(4, 3), F32(2, 3), "COMPUTE_32F")

static void test_trace(void) {
    expect_listing(
        "epoch 1, m,n,k\n" PLAIN "\n"
        "[2025-01-01 10:00:00][cublasLt][7][Api][cublasLtMatmul] A=0X10 Adesc=0X50\n" ENTRY(
            "MatmulAlgoCheck", F32(9, 9), F32(9, 9), F32(9, 9),
            "COMPUTE_32F") "\n" ENTRY("Matmul", F32(4, 2), F32(3, 4), F32(2, 3),
                                      "COMPUTE_32F transa=OP_T transb=OP_C") "\n" ENTRY("Matmul",
                                                                                        F32(2, 4)
                                                                                            BY_ROWS,
                                                                                        F32(4, 3),
                                                                                        F32(2, 3)
                                                                                            BY_ROWS
                                                                                        " batchCoun"
                                                                                        "t=6",
                                                                                        "COMPUTE_"
                                                                                        "32F_"
                                                                                        "PEDANTIC") "\n" PLAIN PLAIN
                                                                                                    "\n",
        "2x3x4 cNN *3; 2x3x4 cTT; 2x3x4 rNT b6");
    expect_listing(
        ENTRY("Matmul", F32(2, 4), F32(4, 3), F32(2, 3), "COMPUTE_32F_FAST_TF32") "\n" ENTRY(
            "HSSMatmul", "type=R_16F rows=2 cols=4", F32(4, 3), F32(2, 3),
            "COMPUTE_32F") "\n" ENTRY("Matmul", F32(2, 0), F32(0, 3), F32(2, 3),
                                      "COMPUTE_32F") "\n" PLAIN,
        "2x3x4 cNN");
    EXPECT_TEXT(shape_list_account(&list).text,
                "1 distinct shape of 4 listed; skipped 2 products "
                "as not FP32; skipped 1 product with a dimension of 0");

    expect_listing(strstr(PLAIN, "[cublasLt]"), "2x3x4 cNN");
    expect_listing(strstr(PLAIN "\n" PLAIN, "Bdesc"), "2x3x4 cNN");
    EXPECT_TEXT(shape_list_account(&list).text, "skipped 1 line whose start is missing");

    EXPECT(!parse(PLAIN "\n" ENTRY("Matmul", F32(2, 5), F32(4, 3), F32(2, 3), "COMPUTE_32F")),
           "k is 5 or 4");
    EXPECT_TEXT(why.text, "line 2: the sizes of A, B and D");
    EXPECT(!parse(ENTRY("DDDMatmul", F32(2, 4), F32(4, 3), F32(2, 3), "COMPUTE_64F")), "no FP32");
    EXPECT_TEXT(why.text, "no FP32 product");
}

/* Wherever the last line is cut, it is read rightly or not at all. Elsewhere, a cut is an error. */
static void test_cut_trace(void) {
    static const char last[] =
        ENTRY("Matmul", F32(41, 21), F32(41, 31), F32(21, 31), "COMPUTE_32F transa=OP_T");
    const int known_from = (int)(strstr(last, " A=") - last),
              whole_from = (int)(strstr(last, " algo") - last);
    for (int length = 0; length < (int)sizeof last; length++) {
        char text[1000] = "";
        APPEND(text, "%s\n%.*s", PLAIN, length, last);
        expect_listing(text, length < whole_from ? "2x3x4 cNN" : "2x3x4 cNN; 21x31x41 cTN");
        const bool damaged = length >= known_from && length < whole_from;
        EXPECT(list.cut_short == damaged, text);
        APPEND(text, "\n%s", PLAIN);
        EXPECT(parse(text) != damaged, text);
    }
}

static void load(const char *source, uint32_t seed) {
    problem defaults = plain;
    defaults.seed = seed;
    shape_list_free(&list);
    EXPECT(load_shapes(&(source_list){{source}, 1}, &defaults, &list, &why), why.text);
}

static void test_deepbench(void) {
    load("deepbench", 1);
    int64_t calls = 0;
    for (int i = 0; i < list.count; i++) calls += list.at[i].calls;
    EXPECT(list.count == 243 && list.rows == 248 && calls == 248, shape_list_account(&list).text);
    EXPECT(strstr(shape_list_account(&list).text, "ignored") == NULL, list.ignored);
    EXPECT_TEXT(listing().text, "1760x16x1760 cNN; 1760x32x1760 cNN;");
}

static void test_random_source(void) {
    enum { SEEDS = 50, SHAPES = 200 };
    double small = 0, multiples_of_8 = 0, long_k = 0, transposed = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        load("random", seed);
        EXPECT(list.count == SHAPES, "how many");
        for (const problem *p = list.at; p < list.at + list.count; p++) {
            const double m = p->size.m, n = p->size.n, k = p->size.k;
            EXPECT(fmin(fmin(m, n), k) >= 1 && fmax(m, n) <= 16384 && k <= 1e6 && p->calls == 1 &&
                       2 * m * n * k <= 2e11 && 4 * fmax(m, n) * k <= 0x1p30,
                   problem_title(p).text);
            small += m < 128;
            multiples_of_8 += p->size.n % 8 == 0;
            long_k += k > 16384;
            transposed += p->transa && !p->transb;
        }
    }
    const double all = SEEDS * SHAPES;
    EXPECT(fabs(small / all - 0.5) < 0.03, "128 is halfway to 16384, on a log scale");
    EXPECT(fabs(multiples_of_8 / all - 0.55) < 0.03, "half are rounded, and some were round");
    EXPECT(fabs(long_k / all - 0.021) < 0.005 && fabs(transposed / all - 0.25) < 0.03, "k and TN");
    load("random", 1);
    EXPECT_TEXT(listing().text,
                "8x1687x8 cTN; 8x1x32 cNT; 9248x8x513 cNN;"); /* recorded runs rely on it */
}

static message spelled_number(uint64_t *state, int value, char delimiter) {
    static const char *const groups[] = {"", ",", " ", "\xC2\xA0", "'"}, *const tails[] = {"", "",
                                                                                           ".0"};
    const char *group = PICK(state, groups), *tail = PICK(state, tails);
    if (*group == ',' && delimiter == ';') group = "";
    const char *quote = *group == delimiter || random_below(state, 3) == 0 ? "\"" : "";
    message text;
    if (value < 1000)
        explain(&text, "%s%d%s%s", quote, value, tail, quote);
    else
        explain(&text, "%s%d%s%03d%s%s", quote, value / 1000, group, value % 1000, tail, quote);
    return text;
}

enum { COLUMNS = 7 };
static const char *const column_names[COLUMNS][2] = {{"m", " M"},
                                                     {"n", "\"N\""},
                                                     {"k", "K "},
                                                     {"transa", "Trans A"},
                                                     {"layout", "LAYOUT"},
                                                     {"batch", "Batch"},
                                                     {"name", "\"Time\n(us)\""}};

static message spelled_cell(uint64_t *state, const problem *p, int column, char delimiter) {
    static const char *const ops[2][3] = {{"N", "false", "FALSE"}, {"t", "True", "1"}};
    static const char *const layouts[2][2] = {{"col", "Column major"}, {"ROW", "row-major"}};
    static const char *const notes[] = {"", "caf\xE9", "5\" disk", "\"a;b,\t\"\"c\"\"\n9,9,9\"",
                                        "m"};
    const int numbers[] = {p->size.m, p->size.n, p->size.k, 0, 0, p->batch};
    message word;
    switch (column) {
    case 3: explain(&word, "%s", PICK(state, ops[p->transa])); return word;
    case 4: explain(&word, "%s", PICK(state, layouts[p->row_major])); return word;
    case 6: explain(&word, "%s", PICK(state, notes)); return word;
    default: return spelled_number(state, numbers[column], delimiter);
    }
}

/* However a list is written, it reads as the plainest form of it does. */
static void test_random_table(uint64_t *state) {
    static const char *const titles[] = {"", "\xEF\xBB\xBF", "Layers, 2025;\n\n"};
    static const int dimensions[] = {1, 64, 1000, 1024, 999999};
    const char delimiter = ",;\t"[random_below(state, 3)];
    int order[COLUMNS] = {0};
    for (int i = 1; i < COLUMNS; i++) {
        const int place = random_below(state, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    char text[4000] = "", plainest[1000] = "m,n,k,transa,layout,batch\n";
    APPEND(text, "%s", PICK(state, titles));
    for (int i = 0; i < COLUMNS; i++)
        APPEND(text, "%s%c", PICK(state, column_names[order[i]]),
               i + 1 < COLUMNS ? delimiter : '\n');
    problem p = plain;
    const int rows = 1 + random_below(state, 8);
    for (int row = 0; row < rows; row++) {
        if (row == 0 || random_below(state, 4) > 0) {
            p = random_problem(state, 5000);
            p.size.k = PICK(state, dimensions);
            p.batch = PICK(state, dimensions);
        }
        APPEND(plainest, "%d,%d,%d,%c,%s,%d\n", p.size.m, p.size.n, p.size.k, "NT"[p.transa],
               layout_name(&p), p.batch);
        for (int i = 0; i < COLUMNS; i++)
            APPEND(text, "%s%c", spelled_cell(state, &p, order[i], delimiter).text,
                   i + 1 < COLUMNS ? delimiter : '\n');
        if (random_below(state, 5) == 0) APPEND(text, "%c%c\n", delimiter, delimiter);
    }
    EXPECT(parse(plainest) && list.rows == rows, why.text);
    const message expected = listing();
    EXPECT(parse(text) && list.rows == rows && strcmp(listing().text, expected.text) == 0, text);
}

/* A damaged file gives valid problems, or one printable line that names it. */
static void test_random_damage(uint64_t *state) {
    static const char *const files[] = {
        "title\nm,n,k,transa,batch\n\"1,024\",2e1,3.0,T,4\n5,6,7,N,\n",
        "Shapes\n1x2x3, 4x5x6\n\"1,024 x 8 x 8\" # note\n", PLAIN "\n" PLAIN,
        "| Shape | op | count |\n|-|-|-|\n| 1x2x3 | TN | 4 |\n| 1x2x3 | NT | 5 |\n",
        "id m n k A x\na 1 2 3 f32:row T\nb 1 2 3 f32:col N\n"};
    static const char bytes[] = "\"\n,;\t 0159.-ex#[]=\x1B\xA0\xC2\xFF";
    char text[1000] = "";
    APPEND(text, "%s", PICK(state, files));
    const int length = (int)strlen(text);
    for (int i = random_below(state, 6); i >= 0; i--) {
        const int place = random_below(state, length);
        text[place] = PICK(state, bytes);
    }
    if (!parse(text)) {
        bool printable = why.text[0] == 'f';
        for (const char *c = why.text; *c != '\0'; c++) printable &= *c >= ' ' && *c <= '~';
        EXPECT(printable, why.text);
        return;
    }
    for (const problem *p = list.at; p < list.at + list.count; p++)
        EXPECT(p->size.m > 0 && p->size.n > 0 && p->size.k > 0 && p->size.m <= MAX_DIMENSION &&
                   p->batch > 0 && (p->batch > 1) == (p->routine == ROUTINE_BATCHED),
               text);
}

int main(void) {
    test_numbers();
    test_accepted();
    test_refused();
    test_other_logs();
    test_account();
    test_trace();
    test_cut_trace();
    test_deepbench();
    test_random_source();
    uint64_t state = 1;
    for (int i = 0; i < 3000; i++) test_random_table(&state);
    for (int i = 0; i < 20000; i++) test_random_damage(&state);
    shape_list_free(&list);
    return conclude();
}
