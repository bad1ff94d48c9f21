#include "ptx/parser/instruction.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(MODIFIER_COUNT <= 64, "an instruction has one bit for each modifier");

typedef struct form {
    const char *name;
    opcode opcode;
    int least_operands, most_operands;
    const char *parts; /* all that may follow the name, between spaces */
} form;

#define INTEGERS " u16 u32 u64 s16 s32 s64 "
#define BITS " b16 b32 b64 "
#define HALVES " f16 f16x2 bf16 bf16x2 "
#define REALS " f32 f64 ftz" HALVES
#define ROUNDINGS " rn rz rm rp "
#define COMPARISONS " eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor "
#define SPACES " global shared shared::cta local const param "
#define ORDERS " weak volatile relaxed acquire release acq_rel sc cta gpu sys "
#define HINTS                                                                                      \
    " nc ca cg cs lu cv wb wt L2::64B L2::128B L2::256B L2::cache_hint L1::evict_normal "          \
    "L1::evict_first L1::evict_last L1::evict_unchanged L1::no_allocate "
#define ACCESS " v2 v4 b8 u8 s8 f32 f64" INTEGERS BITS SPACES ORDERS HINTS
#define ATOMIC " and or xor add min max inc dec exch cas noftz" INTEGERS BITS REALS SPACES ORDERS
#define SHAPES " m16n16k16 m8n32k16 m32n8k16 m16n16k8 m8n8k4 "
#define FRAGMENT " sync aligned row col f16 bf16 tf32 f32 f64" SHAPES SPACES
#define BARRIER " cta sync arrive red popc and or aligned u32 pred "

/* A name that begins with another comes before it. */
static const form forms[] = {
    {"mov", OP_MOV, 2, 2, " pred f32 f64" INTEGERS BITS},
    /* Each array has one address, whichever space names it. */
    {"cvta", OP_MOV, 2, 2, " to u32 u64" SPACES},
    {"cvt", OP_CVT, 2, 3, " u8 s8 tf32 rn rna rz rm rp rni rzi rmi rpi sat" INTEGERS REALS},
    {"selp", OP_SELP, 4, 4, " f32 f64" INTEGERS BITS},
    {"add", OP_ADD, 3, 3, ROUNDINGS INTEGERS REALS},
    {"sub", OP_SUB, 3, 3, ROUNDINGS INTEGERS REALS},
    {"mul", OP_MUL, 3, 3, " lo hi wide" ROUNDINGS INTEGERS REALS},
    {"mad", OP_MAD, 4, 4, " rn lo hi wide f32 f64" INTEGERS},
    {"fma", OP_MAD, 4, 4, ROUNDINGS REALS},
    {"div", OP_DIV, 3, 3, " approx full f32 f64 ftz" ROUNDINGS INTEGERS},
    {"rem", OP_REM, 3, 3, INTEGERS},
    {"neg", OP_NEG, 2, 2, INTEGERS REALS},
    {"abs", OP_ABS, 2, 2, INTEGERS REALS},
    {"min", OP_MIN, 3, 3, " NaN" INTEGERS REALS},
    {"max", OP_MAX, 3, 3, " NaN" INTEGERS REALS},
    {"and", OP_AND, 3, 3, " pred" BITS},
    {"or", OP_OR, 3, 3, " pred" BITS},
    {"xor", OP_XOR, 3, 3, " pred" BITS},
    {"not", OP_NOT, 2, 2, " pred" BITS},
    {"shl", OP_SHL, 3, 3, BITS},
    {"shr", OP_SHR, 3, 3, INTEGERS BITS},
    {"shf", OP_SHF, 4, 4, " l r clamp wrap b32 "},
    {"bfe", OP_BFE, 4, 4, INTEGERS},
    {"bfi", OP_BFI, 5, 5, BITS},
    {"prmt", OP_PRMT, 4, 4, " b32 "},
    {"popc", OP_POPC, 2, 2, BITS},
    {"clz", OP_CLZ, 2, 2, BITS},
    {"brev", OP_BREV, 2, 2, BITS},
    {"bfind", OP_BFIND, 2, 2, " shiftamt u32 u64 "},
    {"setp", OP_SETP, 3, 4, " f16 bf16 f32 f64 ftz" COMPARISONS INTEGERS BITS},
    {"set", OP_SET, 3, 4, " f16 f32 f64 ftz" COMPARISONS INTEGERS BITS},
    {"rcp", OP_RCP, 2, 2, " rn approx f32 f64 ftz "},
    {"sqrt", OP_SQRT, 2, 2, " rn approx f32 f64 ftz "},
    {"rsqrt", OP_RSQRT, 2, 2, " approx f32 f64 ftz "},
    {"ex2", OP_EX2, 2, 2, " approx" REALS},
    {"lg2", OP_LG2, 2, 2, " approx f32 ftz "},
    {"copysign", OP_COPYSIGN, 3, 3, " f32 f64 "},
    {"isspacep", OP_ISSPACEP, 2, 2, " global shared shared::cta local "},
    {"ldu", OP_LD, 2, 2, ACCESS},
    {"ld", OP_LD, 2, 3, ACCESS},
    {"st", OP_ST, 2, 3, ACCESS},
    {"atom", OP_ATOM, 3, 4, ATOMIC},
    {"red", OP_RED, 2, 2, ATOMIC},
    {"membar", OP_FENCE, 0, 0, " cta gl sys "},
    {"fence", OP_FENCE, 0, 0, ORDERS},
    {"cp.async.commit_group", OP_CP_COMMIT, 0, 0, ""},
    {"cp.async.wait_group", OP_CP_WAIT, 1, 1, ""},
    {"cp.async.wait_all", OP_CP_WAIT, 0, 0, ""},
    {"cp.async.mbarrier.arrive", OP_CP_ARRIVE, 1, 1, " noinc shared shared::cta b64 "},
    {"cp.async", OP_CP_ASYNC, 3, 5, " shared shared::cta global" HINTS},
    {"mbarrier", OP_MBARRIER, 1, 3,
     " init inval arrive arrive_drop noComplete test_wait parity shared shared::cta b64" ORDERS},
    {"activemask", OP_ACTIVEMASK, 1, 1, " b32 "},
    {"bar.warp.sync", OP_SYNCWARP, 1, 1, ""},
    {"shfl.sync", OP_SHFL, 5, 5, " up down bfly idx b32 "},
    {"vote.sync", OP_VOTE, 3, 3, " all any uni ballot pred b32 "},
    {"redux.sync", OP_REDUX, 3, 3, " add min max and or xor u32 s32 b32 "},
    {"match.any.sync", OP_MATCH, 3, 3, " b32 b64 "},
    {"ldmatrix", OP_LDMATRIX, 2, 2, " sync aligned m8n8 x1 x2 x4 trans shared shared::cta b16 "},
    {"mma.sync.aligned.m8n8k4.row.col.f64", OP_MMA, 4, 4, " f64 "},
    {"mma", OP_MMA, 4, 4, " sync aligned row col m16n8k4 m16n8k8 m16n8k16 f16 bf16 tf32 f32 "},
    {"wmma.mma", OP_MMA, 4, 4, " rn" FRAGMENT},
    {"wmma.load", OP_WMMA_LOAD, 2, 3, " a b c" FRAGMENT},
    {"wmma.store", OP_WMMA_STORE, 2, 3, " d" FRAGMENT},
    {"barrier", OP_BAR, 1, 4, BARRIER},
    {"bar", OP_BAR, 1, 4, BARRIER},
    {"bra", OP_BRA, 0, 0, " uni "},
    {"call", OP_CALL, 0, 0, " uni "},
    {"trap", OP_TRAP, 0, 0, ""},
    {"ret", OP_RET, 0, 0, " uni "},
    {"exit", OP_EXIT, 0, 0, ""},
    /* These change only the speed. */
    {"pmevent", OP_NOTHING, 1, 1, " mask "},
    {"nanosleep", OP_NOTHING, 1, 1, " u32 "},
    {"prefetch", OP_NOTHING, 1, 1, " L1 L2 L2::evict_last L2::evict_normal" SPACES},
    {"createpolicy.fractional", OP_NOTHING, 1, 2,
     " L2::evict_first L2::evict_last L2::evict_normal L2::evict_unchanged b64 "},
};

type type_named(token name) {
    static const struct {
        const char *name;
        type type;
    } types[] = {
        {"pred", {TYPE_BITS, 1}},          {"b8", {TYPE_BITS, 8}},
        {"b16", {TYPE_BITS, 16}},          {"b32", {TYPE_BITS, 32}},
        {"b64", {TYPE_BITS, 64}},          {"u8", {TYPE_UNSIGNED, 8}},
        {"u16", {TYPE_UNSIGNED, 16}},      {"u32", {TYPE_UNSIGNED, 32}},
        {"u64", {TYPE_UNSIGNED, 64}},      {"s8", {TYPE_SIGNED, 8}},
        {"s16", {TYPE_SIGNED, 16}},        {"s32", {TYPE_SIGNED, 32}},
        {"s64", {TYPE_SIGNED, 64}},        {"f16", {TYPE_FLOAT, 16}},
        {"f32", {TYPE_FLOAT, 32}},         {"f64", {TYPE_FLOAT, 64}},
        {"bf16", {TYPE_BFLOAT, 16}},       {"tf32", {TYPE_TF32, 32}},
        {"f16x2", {TYPE_FLOAT, 16, true}}, {"bf16x2", {TYPE_BFLOAT, 16, true}},
    };
    for (int n = 0; n < COUNT_OF(types); n++)
        if (token_is(name, types[n].name)) return types[n].type;
    return (type){TYPE_NONE};
}

static int comparison_named(token p) {
    /* In the order of their sets of IS_LESS, IS_EQUAL, IS_GREATER and IS_UNORDERED. */
    static const char *const names[] = {"",    "lt",  "eq",  "le",  "gt",  "ne",  "ge", "num",
                                        "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"};
    static const char *const unsigned_names[] = {"", "lo", "", "ls", "hi", "", "hs"};
    for (int set = 1; set < COUNT_OF(names); set++)
        if (token_is(p, names[set]) ||
            (set < COUNT_OF(unsigned_names) && token_is(p, unsigned_names[set])))
            return set;
    return 0;
}

static uint64_t modifier_named(token p) {
#define AS_TEXT(name) #name,
    static const char *const names[] = {MODIFIERS(AS_TEXT)};
    if (token_is(p, "shared::cta")) p.length = (int)strlen("shared");
    if (token_is(p, "L2::cache_hint")) return UINT64_C(1) << MODIFIER_cache_hint;
    for (int n = 0; n < MODIFIER_COUNT; n++)
        if (token_is(p, names[n])) return UINT64_C(1) << n;
    return 0;
}

/* Such as m16n8k16. */
static void read_shape(instruction *i, const char *text) {
    char *rest = NULL;
    i->m = (int)strtol(text + 1, &rest, 10);
    if (*rest == 'n') i->n = (int)strtol(rest + 1, &rest, 10);
    if (*rest == 'k') i->k = (int)strtol(rest + 1, &rest, 10);
}

static bool is_listed(token p, const char *list) {
    for (const char *at = list; *at != '\0'; at++)
        if (*at == ' ' && strncmp(at + 1, p.text, p.length) == 0 && at[p.length + 1] == ' ')
            return p.length > 0;
    return false;
}

static bool read_parts(instruction *i, const form *f) {
    int type_count = 0;
    for (const char *at = strchr(i->mnemonic, '.'); at != NULL; at = strchr(at + 1, '.')) {
        const token p = {at + 1, (int)strcspn(at + 1, ".")};
        if (at >= i->mnemonic + strlen(f->name) && !is_listed(p, f->parts)) return false;
        const type t = type_named(p);
        if (t.kind != TYPE_NONE && type_count == COUNT_OF(i->types)) return false;
        if (t.kind != TYPE_NONE) i->types[type_count++] = t;
        i->modifiers |= modifier_named(p);
        i->comparison |= comparison_named(p);
        if (p.text[1] < '1' || p.text[1] > '9') continue;
        if (p.text[0] == 'v' || p.text[0] == 'x') i->width = p.text[1] - '0';
        if (p.text[0] == 'm') read_shape(i, p.text);
    }
    return true;
}

static int least_types(opcode op) {
    if (op == OP_CVT || op == OP_SET || op == OP_MMA) return 2;
    if (op >= OP_MOV && op <= OP_RED) return op != OP_ISSPACEP;
    return op >= OP_SHFL && op <= OP_WMMA_STORE;
}

void decode(instruction *i) {
    i->opcode = OP_UNSUPPORTED;
    i->width = 1;
    for (const form *f = forms; f < forms + COUNT_OF(forms); f++) {
        const size_t length = strlen(f->name);
        if (strncmp(i->mnemonic, f->name, length) != 0 ||
            (i->mnemonic[length] != '.' && i->mnemonic[length] != '\0'))
            continue;
        if (!read_parts(i, f) || i->operand_count < f->least_operands ||
            i->operand_count > f->most_operands)
            return;
        const int needed = least_types(f->opcode);
        const bool needs_shape = f->opcode >= OP_MMA && f->opcode <= OP_WMMA_STORE;
        if ((needed == 0 || i->types[needed - 1].kind != TYPE_NONE) && (!needs_shape || i->k > 0))
            i->opcode = f->opcode;
        return;
    }
}
