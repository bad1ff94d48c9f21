/* Tables as other tools and people lay them out: no row or transpose may be lost. */
#include "shape_listing.h"

static void test_accepted(void) {
    static const char *const files[][2] = {
        {"M,N,K,Trans,ms\n1,2,3,TT,1.5\n1,2,3,TN,0.7\n", "1x2x3 cTT; 1x2x3 cTN"},
        {"m,n,k,layout\n1,2,3,nt\n1,2,3,\"T, N\"\n1,2,3,\n", "1x2x3 cNT; 1x2x3 cTN; 1x2x3 cNN"},
        {"variant,m,n,k\nNT,1,2,3\nNN,1,2,3\n", "1x2x3 cNT; 1x2x3 cNN"},
        {"m,n,k,transposed\n1,2,3,none\n1,2,3,B\n1,2,3,both\n", "1x2x3 cNN; 1x2x3 cNT; 1x2x3 cTT"},
        {"m,n,k,routine,trans\n4,1,5,sgemv,T\n", "4x1x5 cTN v1,1"},
        {"m,n,k,TA,TB\n1,2,3,1,0\n", "1x2x3 cTN"},
        {"m,n,k,op(A),TransposeB\n1,2,3,N,True\n", "1x2x3 cNT"},
        {"m,n,k,A,B\n1,2,3,T,N\n", "1x2x3 cTN"},
        {"m,n,k,TransposeA,B^T\n1,2,3,1.0,0.0\n1,2,3,,1.0\n", "1x2x3 cTN; 1x2x3 cNT"},
        {"m,n,k,TA,TB\n1,2,3,Trans,NoTrans\n4,5,6,CblasNoTrans,CblasTrans\n",
         "1x2x3 cTN; 4x5x6 cNT"},
        {"m,n,k,TA,TB\n1,2,3,Y,N\n", "1x2x3 cTN"},
        {"| **M** | **N** | **K** |\n|-|-|-|\n| 1 | **2** | `3` |\n", "1x2x3 cNN"},
        {"| Shape | us |\n|-|-|\n| `1x2x3` | 1 |\n| **4x5x6** | 2 |\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"# M x N x K\n1x2x3\n# M x K x N\n4x5x6\n", "1x2x3 cNN; 4x6x5 cNN"},
        {"m,n,k,order\n1,2,3,row\n1,2,3,col\n", "1x2x3 rNN; 1x2x3 cNN"},
        {"m,n,k,LayoutA,b_layout,layout_c\n1,2,3,RowMajor,ColumnMajor,RowMajor\n", "1x2x3 rNT"},
        {"Problem,Provider,Disposition,Operation,m,n,k,A,B,C,D,batch_count\n"
         "1,CUTLASS,passed,big_tn,1,2,3,f32:row,f32:column,f32:row,f32:column,1\n"
         "1,CUTLASS,passed,small_tn,1,2,3,f32:row,f32:column,f32:row,f32:column,1\n"
         "1,CUTLASS,passed,big_nt,1,2,3,f32:column,f32:row,f32:column,f32:column,1\n"
         "2,CUTLASS,passed,big_tt,4,5,6,f32:row,f32:row,f32:row,f32:row,7\n",
         "1x2x3 cTN; 1x2x3 cNT; 4x5x6 rNN b7"},
        {"M N K count\n1 2 3 4\n5 6 7 40\n", "1x2x3 cNN *4; 5x6x7 cNN *40"},
        {"layer  m  n  k \n-----  -  -  -\nfc1    1  2  3\n", "1x2x3 cNN"},
        {"M N K time (ms)\n1 2 3 0.5\n", "1x2x3 cNN"},
        {"Times:\n\n| Shape | us |\n|---|---|\n| 1x2x3 | 2.5 |\n| Large | |\n| 4 x 5 x 6 | 7 |\n",
         "1x2x3 cNN; 4x5x6 cNN"},
        {"| Size |\n|---|\n| 1x2x3 |\n", "1x2x3 cNN"},
        {"name,tile size,Problem (MxKxN),op,calls\nfc,8x8x8,1x2x3,TN,4\n", "1x3x2 cTN *4"},
        {"shape count\n1x2x3 128\n", "1x2x3 cNN *128"},
        {"shape,ms\n1x2x3,1\nms,shape\n1,4x5x6\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"shape,ms\nshape,ms\n1x2x3,1\nLarge sizes,-\n4x5x6,1\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"problem,shape\nfc,1x2x3\nbig gemm,4x5x6\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"# Shapes (KxNxM)\n1x2x3\n", "3x2x1 cNN"},
        {"M x K x N\n1x2x3\n", "1x3x2 cNN"}};
    for (int i = 0; i < COUNT_OF(files); i++) expect_listing(files[i][0], files[i][1]);
}

/* These only resemble the above. */
static void test_lookalikes(void) {
    static const char *const files[][2] = {
        {"m,n,k,calls,count\n1,2,3,4,5\n", "1x2x3 cNN *4"},
        {"m,n,k,count\n1,2,3,5\n1,2,3,many\n", "1x2x3 cNN *2"},
        {"m,n,k,order,TB,A,transpose_ms\n1,2,3,1,128,1,0.1\n1,2,3,2,256,0,0.2\n", "1x2x3 cNN *2"},
        {"m,n,k,bias,relu,transformer\n1,2,3,Y,T,bert\n1,2,3,N,F,gpt\n", "1x2x3 cNN *2"},
        {"m,n,k,model\n1,2,3,NN\n1,2,3,CNN\n1,2,3,RNN\n", "1x2x3 cNN *3"},
        {"m,n,k,x\n1,2,3,T\n4,5,6,N\n1,2,3,t\n4,5,6,\n", "1x2x3 cNN *2; 4x5x6 cNN *2"},
        {"m,n,k,kernel\n1,2,3,big_nn\n1,2,3,small_nn\n1,2,3,other\n", "1x2x3 cNN *3"},
        {"kernel,outcome,layout,m,n,k\nrow_major,ok,col,1,2,3\ncol_major,ok,col,1,2,3\n",
         "1x2x3 cNN"},
        {"m,n,k,transpose\n1,2,3,-\n1,2,3,no\n", "1x2x3 cNN *2"},
        {"m,n,k,shape\n1,2,3,4x5x6\n", "1x2x3 cNN"},
        {"m,n,k,layer\n1,2,3,nn.Linear\n1,2,3,self.attn\n1,2,3,a.Tanh\n1,2,3,b.txt\n",
         "1x2x3 cNN *4"},
        {"m,n,k,layer\n1,2,3,q @ w.T\n1,2,3,v @ w.T\n", "1x2x3 cNN *2"},
        {"Shapes, sizes\n1x2x3, 4x5x6\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"Shape list\n1x2x3 # first\n4 x 5 x 6\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"m by n by k\n1 x 2 x 3\n4x5x6\n", "1x2x3 cNN; 4x5x6 cNN"},
        {"# costs 2 x m x k x n\n1x2x3\n", "1x2x3 cNN"},
        {"m,n,k,note\n1,2,3,\"or\n4,5,6\"\n", "1x2x3 cNN"}};
    for (int i = 0; i < COUNT_OF(files); i++) expect_listing(files[i][0], files[i][1]);
}

static void test_refused(void) {
    static const char *const files[][2] = {
        {"model,m,n,k\na,1,1,1\n\",2,2,2\n\",3,3,3\n",
         "line 3: a quote (\") opens here and closes on line 4"},
        {"m,n,k,note\n1,1,1,\"big\n2,2,2,a\n3,3,3,5\"\n",
         "line 2: a quote (\") opens here and closes on line 4"},
        {"m,n,k\n1,1,1\n\",2,2\n\",3,3\n", "line 3: a quote"},
        {"m,n,k,\"note\n1,1,1,5\"\n2,2,2,a\n", "line 1: a quote"},
        {"name,m,n,k\n\"Small,,,\na,1,1,1\nLarge\",,,\nb,2,2,2\n", "line 2: a quote"},
        {"|name|shape|\n|a|1x1x1|\n| \" |2x2x2|\n| \" |3x3x3|\n", "line 3: a quote"},
        {"m,n,k,trans\n1,2,3,T\n", "line 2: the transposes are \"T\", but must be NN, NT"},
        {"m,n,k,op\n1,2,3,TN\n4,5,6,TX\n", "line 3: the transposes are \"TX\""},
        {"m,n,k,A\n1,2,3,f32:row\n4,5,6,f32:nk2\n", "line 3: the order of A is \"f32:nk2\""},
        {"m,n,k,x,ms\n1,2,3,T,1\n1,2,3,N,2\n", "line 3: the row repeats an earlier shape"},
        {"m,n,k,x\n1,2,3,T\n1,2,3,\n", "differs in \"x\""},
        {"m,n,k,storage_w\n1,2,3,row\n1,2,3,col\n", "differs in \"storage_w\""},
        {"m,n,k,config\n1,2,3,RCR\n1,2,3,RRR\n", "differs in \"config\""},
        {"m,n,k,w_transposed\n1,2,3,0\n1,2,3,1\n", "differs in \"w_transposed\""},
        {"m,n,k,w_trans\n1,2,3,\xE2\x9C\x93\n1,2,3,\xE2\x9C\x97\n", "differs in \"w_trans\""},
        {"m,n,k,fwd,bwd\n1,2,3,TN,NT\n1,2,3,TN,TT\n", "differs in \"fwd\" or \"bwd\""},
        {"m,n,k,name\n1,2,3,sgemm_64x8_tn\n1,2,3,sgemm_64x8_nn\n", "differs in \"name\""},
        {"m,n,k,name\n1,2,3,sgemm-tn\n1,2,3,NT gemm\n", "differs in \"name\""},
        {"m,n,k,name\n1,2,3,fc1 (TN)\n1,2,3,fc1\n", "differs in \"name\""},
        {"m,n,k,op\n1,2,3,A.T @ B\n1,2,3,A @ B.T\n", "differs in \"op\""},
        {"m,n,k,op\n1,2,3,AB\n1,2,3,A^T B\n", "differs in \"op\""},
        {"m,n,k,op\n1,2,3,x @ w.t()\n1,2,3,x @ w\n", "differs in \"op\""},
        {"m,n,k,TA,TB\n1,2,3,x,\n1,2,3,,x\n", "differs in \"TA\" or \"TB\""},
        {"m,n,k,op(A)\n1,2,3,111\n1,2,3,112\n", "differs in \"op(A)\""},
        {"m,n,k,w_trans\n1,2,3,1.0\n1,2,3,0.0\n", "differs in \"w_trans\""},
        {"m,n,k,trans,Trans\n1,2,3,TN,NT\n", "columns 4 and 5 are both named \"trans\""},
        {"m,n,k,x\n1,2,3,T\nx,k,n,m\nN,3,2,1\n", "line 4: the row repeats"},
        {"id m n k ms\na 1 2 3 4\n1 2 3 4\n", "line 3: the row has 4 cells"},
        {"name,shape\na,1x2x3\n4x5x6,b\n", "line 3: \"b\" is not MxNxK"},
        {"shape,size,ms\n1x2x3,4x5x6,1\n", "columns 1 and 2 both give MxNxK"},
        {"shape,ms\n1x2x3,1\n4x5,1\n", "line 3: \"4x5\" is not MxNxK"},
        {"shape,ms\n1x2x3,1\n8x8x16,384,1\n", "needs quotes"}};
    for (int i = 0; i < COUNT_OF(files); i++) {
        EXPECT(!parse(files[i][0]), files[i][0]);
        EXPECT_TEXT(why.text, files[i][1]);
    }
}

/* Wherever quotes stray into the columns of text, every row is read, or the file is refused. */
static void test_random_quotes(uint64_t *state) {
    static const char *const labels[] = {"a", "", "\"", "\"", "\"a", "5\"", "\"\"", "\"a\""};
    const char d = ",;\t|"[random_below(state, 4)];
    const int rows = 1 + random_below(state, 6);
    char text[400] = "";
    APPEND(text, "name%cm%cn%ck%cnote\n", d, d, d, d);
    for (int row = 1; row <= rows; row++) {
        APPEND(text, "%s%c%d%c8%c8%c", PICK(state, labels), d, row, d, d, d);
        APPEND(text, "%s\n", PICK(state, labels));
    }
    EXPECT(parse(text) ? list.count == rows : strstr(why.text, "quote") != NULL, text);
}

/* Whatever their column is called, two ways to store one shape stay apart, or are refused. */
static void test_random_storage(uint64_t *state) {
    static const char *const names[] = {"Trans", "op",    "layout", "order",   "A",     "b_layout",
                                        "x",     "mode",  "TA",     "transa",  "major", "config",
                                        "",      "op(B)", "C",      "Trans(W)"};
    static const char *const values[][2] = {{"N", "T"},
                                            {"TN", "NT"},
                                            {"nn", "tt"},
                                            {"T/N", "N/N"},
                                            {"TNT", "TNN"},
                                            {"row", "col"},
                                            {"RRR", "RCR"},
                                            {"f32:row", "f32:column"},
                                            {"Trans", "NoTrans"},
                                            {"RowMajor", "ColMajor"},
                                            {"CUBLAS_OP_T", "CUBLAS_OP_N"}};
    const char *const *pair = PICK(state, values);
    const char d = ",;\t| "[random_below(state, 5)], *name = PICK(state, names);
    const int first = random_below(state, 2);
    char text[400] = "";
    APPEND(text, "m%cn%ck%cms%c%s\n", d, d, d, d, d == ' ' && *name == '\0' ? "x" : name);
    for (int row = 0; row < 2; row++)
        APPEND(text, "1%c2%c3%c0.%d%c%s\n", d, d, d, row, d, pair[row == first]);
    EXPECT(parse(text) ? list.count == 2 : strstr(why.text, "f, line ") != NULL, text);
}

int main(void) {
    test_accepted();
    test_lookalikes();
    test_refused();
    uint64_t state = 1;
    for (int i = 0; i < 2000; i++) {
        test_random_quotes(&state);
        test_random_storage(&state);
    }
    shape_list_free(&list);
    return conclude();
}
