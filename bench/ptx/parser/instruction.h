/* One PTX instruction, decoded. NVIDIA's "Parallel Thread Execution ISA" defines them all. */
#pragma once
#include "core/common.h"
#include "ptx/parser/lexer.h"

enum { WARP_SIZE = 32 };

typedef enum type_kind {
    TYPE_NONE,
    TYPE_BITS, /* a predicate is one bit */
    TYPE_UNSIGNED,
    TYPE_SIGNED,
    TYPE_FLOAT,
    TYPE_BFLOAT,
    TYPE_TF32
} type_kind;

typedef struct type {
    type_kind kind;
    int bits;
    bool is_pair; /* two in one register, as in f16x2 */
} type;

static inline bool is_real(type t) {
    return t.kind >= TYPE_FLOAT;
}

static inline int bytes_of(type t) {
    return t.bits / 8 * (t.is_pair ? 2 : 1);
}

// clang-format off
typedef enum opcode {
    OP_UNSUPPORTED, OP_NOTHING,
    /* Each thread by itself, on its registers. */
    OP_MOV, OP_CVT, OP_SELP, OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_DIV, OP_REM, OP_NEG, OP_ABS, OP_MIN,
    OP_MAX, OP_AND, OP_OR, OP_XOR, OP_NOT, OP_SHL, OP_SHR, OP_SHF, OP_BFE, OP_BFI, OP_PRMT, OP_POPC,
    OP_CLZ, OP_BREV, OP_BFIND, OP_SETP, OP_SET, OP_RCP, OP_SQRT, OP_RSQRT, OP_EX2, OP_LG2,
    OP_COPYSIGN,
    /* On memory. */
    OP_ISSPACEP, OP_LD, OP_ST, OP_ATOM, OP_RED, OP_FENCE, OP_CP_ASYNC, OP_CP_COMMIT, OP_CP_WAIT,
    OP_CP_ARRIVE, OP_MBARRIER,
    /* The threads of a warp together. */
    OP_ACTIVEMASK, OP_SYNCWARP, OP_SHFL, OP_VOTE, OP_REDUX, OP_MATCH, OP_LDMATRIX, OP_MMA,
    OP_WMMA_LOAD, OP_WMMA_STORE,
    /* Those that change where a thread goes next. */
    OP_BAR, OP_BRA, OP_CALL, OP_VPRINTF, OP_ASSERTFAIL, OP_TRAP, OP_RET, OP_EXIT
} opcode;

/* The parts of a mnemonic that change what it does. */
#define MODIFIERS(X)                                                                               \
    X(lo) X(hi) X(wide) X(l) X(clamp) X(shiftamt) X(sat) X(ftz) X(NaN) X(rz) X(rm) X(rp) X(rna)    \
    X(rni) X(rzi) X(rmi) X(rpi) X(and) X(or) X(xor) X(add) X(min) X(max) X(inc) X(dec) X(exch)     \
    X(cas) X(global) X(shared) X(local) X(volatile) X(relaxed) X(acquire) X(release) X(acq_rel)    \
    X(up) X(down) X(bfly) X(all) X(any) X(ballot) X(arrive) X(red) X(popc) X(init) X(inval)        \
    X(arrive_drop) X(test_wait) X(parity) X(noinc) X(trans) X(a) X(b) X(col) X(cache_hint) \
    X(aligned)
// clang-format on
#define AS_MODIFIER(name) MODIFIER_##name,
typedef enum modifier { MODIFIERS(AS_MODIFIER) MODIFIER_COUNT } modifier;
#define HAS(instruction, name) (((instruction)->modifiers >> MODIFIER_##name & 1) != 0)

/* A comparison is the set of these for which it is true. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

/* Every operand is a register, or a vector of them. A constant has a register that holds it. */
enum { MOST_OPERANDS = 6, MOST_ELEMENTS = 8 };
typedef struct operand {
    int registers[MOST_ELEMENTS], count;
    int64_t offset; /* of an address */
    bool is_negated, is_predicate;
} operand;

/* The file is a number in the module, and the line is 0 if it is not known. */
typedef struct location {
    int file, line;
} location;

static inline bool is_same_line(location a, location b) {
    return a.file == b.file && a.line == b.line;
}

typedef struct instruction {
    opcode opcode;
    type types[4]; /* in the mnemonic's order */
    uint64_t modifiers;
    int comparison;
    int width;   /* of a vector access, or the number of ldmatrix's matrices */
    int m, n, k; /* of a matrix instruction */
    int guard;   /* a predicate register, or 0 */
    bool guard_is_negated;
    operand operands[MOST_OPERANDS];
    int operand_count;
    int target;     /* a branch's instruction, a call's index, or the function that a ret ends */
    bool is_target; /* of any branch */
    location at, caller; /* the innermost and the outermost of the user's lines */
    char mnemonic[80];
} instruction;

/* From the mnemonic and the number of operands. Whatever is not understood in full becomes
 * OP_UNSUPPORTED, so that nothing is ever run with a modifier ignored. */
void decode(instruction *i);

/* TYPE_NONE unless the name, such as "f16x2", is a type's. */
type type_named(token name);
