/* A kernel and the device functions that it calls, parsed and ready to run. Nothing may recurse, so
 * each function's registers and variables have one fixed place. */
#pragma once
#include "ptx/parser/module.h"

/* The first registers of every program. An operand that is left out is REGISTER_ZERO. */
typedef enum special_register {
    REGISTER_ZERO,
    REGISTER_SINK, /* PTX's _, for a result that is not wanted */
    REGISTER_TID,  /* these four have an x, a y and a z */
    REGISTER_NTID = REGISTER_TID + 3,
    REGISTER_CTAID = REGISTER_NTID + 3,
    REGISTER_NCTAID = REGISTER_CTAID + 3,
    REGISTER_LANEID = REGISTER_NCTAID + 3,
    REGISTER_WARPID,
    REGISTER_LANEMASK_EQ,
    REGISTER_LANEMASK_LT,
    REGISTER_LANEMASK_LE,
    REGISTER_LANEMASK_GT,
    REGISTER_LANEMASK_GE,
    REGISTER_DYNAMIC_SMEM_SIZE,
    REGISTER_CLOCK,
    SPECIAL_REGISTERS
} special_register;

typedef struct constant {
    int held_in; /* a register */
    uint64_t value;
} constant;

/* Each shared, local or parameter variable lies alone in the middle of a wide window of addresses,
 * so that an index which is far out still shows which one was meant. Window 0 has none. */
enum { WINDOW_BITS = 20, MOST_WINDOWS = 1 << (32 - WINDOW_BITS) };
static inline uint64_t address_of_variable(int index) {
    return (2 * (uint64_t)index + 3) << (WINDOW_BITS - 1);
}

/* Indices of the program's variables. */
typedef struct parameter_list {
    int first, count;
} parameter_list;

typedef struct linked_function {
    const function *source;
    int entry; /* its first instruction */
    parameter_list parameters, results;
    int return_register; /* holds the instruction that called it, while a thread is inside it */
} linked_function;

enum { MOST_ARGUMENTS = 64 };
typedef struct call {
    int callee; /* a function's index, unless the call is to the runtime */
    int arguments[MOST_ARGUMENTS], argument_count, result; /* variables; the result may be -1 */
} call;

typedef struct program {
    const module *module;
    instruction *code;
    constant *constants;
    variable *variables;
    linked_function *functions; /* the kernel is the first */
    call *calls;
    int length, constant_count, variable_count, function_count, call_count;
    int register_count;
    int most_threads, least_blocks; /* from __launch_bounds__, or 0 */
} program;

/* It cannot fail: a statement that it cannot read becomes an unsupported instruction. The module's
 * global and constant variables must have their addresses. */
program parse_program(const module *m, const function *kernel);
void free_program(const program *p);
