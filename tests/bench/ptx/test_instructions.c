/* Single instructions against the PTX manual's definitions, and the rules that order threads. */
#include <math.h>

#include "expect.h"
#include "ptx/engine/formats.h"
#include "snippets.h"

static uint64_t words[SNIPPET_WORDS];

/* Each leaves its result in %r0. */
static void test_results(void) {
    static const struct {
        const char *statements;
        uint32_t result;
    } cases[] = {
        {"add.s32 %r0, 0x7fffffff, 1;", 0x80000000},
        {"mul.hi.s32 %r0, -2, 0x40000000;", 0xffffffff},
        {"mul.hi.u32 %r0, -2, 0x40000000;", 0x3fffffff},
        {"mul.wide.s32 %d, -1, 4; shr.u64 %d, %d, 32; cvt.u32.u64 %r0, %d;", 0xffffffff},
        {"mul.wide.u32 %d, -1, 4; shr.u64 %d, %d, 32; cvt.u32.u64 %r0, %d;", 3},
        {"mul.hi.u64 %d, -1, 5; cvt.u32.u64 %r0, %d;", 4},
        {"mad.lo.s32 %r0, 7, -3, 1;", -20u},
        {"div.s32 %r0, -7, 2;", -3u},
        {"rem.s32 %r0, -7, 2;", -1u},
        {"div.u32 %r0, -7, 2;", 0x7ffffffc},
        {"div.s32 %r0, 0x80000000, -1;", 0x80000000},
        {"min.s32 %r0, -1, 1;", -1u},
        {"min.u32 %r0, -1, 1;", 1},
        {"abs.s32 %r0, -5;", 5},
        {"shr.s32 %r0, -8, 40;", -1u},
        {"shr.u32 %r0, -8, 1;", 0x7ffffffc},
        {"shl.b32 %r0, 1, 32;", 0},
        {"add.s32 %r1, -1, 2; shr.u32 %r0, %r1, 1;", 0}, /* the carry must not come back */
        {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33;", 3},
        {"shf.r.clamp.b32 %r0, 1, 2, 33;", 2},
        {"bfe.s32 %r0, 0xf0, 4, 4;", -1u},
        {"bfe.u32 %r0, 0xf0, 5, 8;", 7},
        {"bfi.b32 %r0, 0xff, 0x1001, 4, 4;", 0x10f1},
        {"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8541;", 0xff554411},
        {"popc.b32 %r0, -1;", 32},
        {"clz.b32 %r0, 1;", 31},
        {"brev.b32 %r0, 3;", 0xc0000000},
        {"bfind.u32 %r0, 16;", 4},
        {"setp.lt.s32 %p0, -1, 0; selp.b32 %r0, 1, 2, %p0;", 1},
        {"setp.lo.u32 %p0|%p1, -1, 0; selp.b32 %r0, 1, 2, %p1;", 1},
        {"setp.neu.f32 %p0, 0f7fffffff, 0f7fffffff; selp.b32 %r0, 1, 2, %p0;", 1},
        {"setp.ne.f32 %p0, 0f7fffffff, 0f00000000; selp.b32 %r0, 1, 2, %p0;", 2},
        {"setp.eq.s32 %p1, 1, 1; setp.eq.and.s32 %p0, 1, 1, !%p1; selp.b32 %r0, 1, 2, %p0;", 2},
        {"set.eq.f32.s32 %r0, 1, 1;", 0x3f800000},
        {"mov.b32 %r0, {0x1111, 0x2222};", 0x22221111},
        {"mov.b64 {_, %r0}, 0x500000001;", 5},
        {"cvt.s32.s8 %r0, 0x80;", -128u},
        {"cvt.rzi.s32.f32 %r0, -2.75;", -2u},
        {"cvt.rni.s32.f32 %r0, 2.5;", 2},
        {"cvt.rzi.u32.f32 %r0, 1.0e10;", 0xffffffff},
        {"cvt.rn.f32.s32 %r0, 16777217;", 0x4b800000},
        {"cvt.rna.tf32.f32 %r0, 0f3f801000;", 0x3f802000},
        {"cvt.rn.f16x2.f32 %r0, 1.0, 65520.0;", 0x3c007c00},
        {"cvt.rz.f16x2.f32 %r0, -1.0e-9, 1.0e9;", 0x80007bff},
        {"cvt.rn.bf16x2.f32 %r0, 0f3f808000, 0f3f818000;", 0x3f803f82},
        {"cvt.f32.f16 %r0, 1;", 0x33800000},
        {"fma.rn.f32 %r0, 0f3f800001, 0f3f800001, 0fbf800002;", 0x28800000}, /* one rounding */
        {"add.rp.f32 %r0, 1.0, 1.0e-30;", 0x3f800001},
        {"fma.rm.f32 %r0, 1.0, 1.0, -1.0e-30; add.f32 %r0, %r0, -1.0e-30;", 0x3f7fffff},
        {"mul.f32 %r0, 0f7f800000, 0f00000000;", 0x7fffffff},
        {"add.ftz.f32 %r0, 0f00000001, 0f00000000;", 0},
        {"max.f32 %r0, 0f7fffffff, 1.0;", 0x3f800000},
        {"fma.rn.f16x2 %r0, 0x3c004000, 0x40004000, 0x3c000000;", 0x42004400},
        {"st.shared.v2.b16 [tile+4], {0xfffe, 1}; ld.shared.s16 %r0, [tile+4];", -2u},
        {"st.shared.u32 [tile], 3; atom.shared.inc.u32 %r1, [tile], 3; ld.shared.u32 %r0, [tile];",
         0},
        {"st.shared.u32 [tile], 3; atom.shared.cas.b32 %r1, [tile], 3, 9; ld.shared.u32 %r0, "
         "[tile];",
         9},
        {"mov.u32 %r0, 1; { L: bra M; mov.u32 %r0, 2; M: } { bra M; mov.u32 %r0, 3; M: }", 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        words[0] = 0;
        const message all = message_of("%s st.global.u32 [%%out], %%r0;", cases[i].statements);
        const call_state done = run_statements(all.text, 1, words);
        EXPECT(done.found.stop.flaw == FLAW_NONE && words[0] == cases[i].result, all.text);
    }
}

/* Each leaves a result in %r0, of which lane 9's is looked at. */
static void test_collectives(void) {
    static const struct {
        const char *statements;
        uint32_t result;
    } cases[] = {
        {"shfl.sync.down.b32 %r0, %t, 4, 31, -1;", 13},
        {"shfl.sync.down.b32 %r0, %t, 7, 0x181f, -1;", 9}, /* in groups of 8 */
        {"shfl.sync.up.b32 %r0, %t, 1, 0x1800, -1;", 8},
        {"shfl.sync.up.b32 %r0, %t, 2, 0x1800, -1;", 9},
        {"shfl.sync.bfly.b32 %r0, %t, 3, 31, -1;", 10},
        {"shfl.sync.idx.b32 %r0, %t, 2, 0x181f, -1;", 10},
        {"setp.lt.u32 %p0, %t, 3; vote.sync.ballot.b32 %r0, !%p0, -1;", ~7u},
        {"shr.u32 %r1, %t, 2; match.any.sync.b32 %r0, %r1, -1;", 0xf00},
        {"setp.ge.u32 %p0, %t, 16; @%p0 ret; shfl.sync.down.b32 %r0, %t, 8, 31, -1;", UINT32_MAX},
        {"redux.sync.add.s32 %r0, %t, -1;", 496},
        {"setp.lt.u32 %p0, %t, 5; bar.red.popc.u32 %r0, 0, %p0;", 5},
        /* The lanes that branch must come back before the shuffle runs. */
        {"mov.u32 %r1, 1; setp.ge.u32 %p0, %t, 16; @%p0 bra LATE; JOIN: "
         "shfl.sync.idx.b32 %r0, %r1, 20, 31, -1; bra END; LATE: mov.u32 %r1, 7; bra JOIN; END:",
         7},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        words[0] = 0;
        const message all = message_of(
            "%s setp.eq.u32 %%p3, %%t, 9; @%%p3 st.global.u32 [%%out], %%r0;", cases[i].statements);
        run_statements(all.text, 32, words);
        EXPECT(words[0] == cases[i].result, all.text);
    }
}

static void test_what_is_not_understood_is_never_run(void) {
    static const char *const statements[] = {
        "add.sat.f32 %r0, %r1, %r2;",  "add.cc.u32 %r0, %r1, %r2;",
        "mov.u32 %r0, %smid;",         "add.s32 %r0, %r1;",
        "prmt.b32.f4e %r0, 1, 2, 3;",  "bra NOWHERE;",
        "cp.async.bulk.commit_group;", "mov.u32 %r8, 1;",
        "call.uni malloc, ();"};
    for (int i = 0; i < COUNT_OF(statements); i++) {
        EXPECT(run_statements(statements[i], 1, words).found.stop.flaw == FLAW_UNSUPPORTED,
               statements[i]);
        const message skipped = message_of("ret; %s", statements[i]);
        EXPECT(run_statements(skipped.text, 1, words).found.stop.flaw == FLAW_NONE, skipped.text);
    }
}

#define IF_THREAD(n) "setp.eq.u32 %p0, %t, " #n "; @%p0 "
#define IF_BLOCK(n) "setp.eq.u32 %p1, %t, 0; setp.eq.and.u32 %p0, %block, " #n ", %p1; @%p0 "
#define WRITE "st.shared.u32 [tile], %t;"
#define READ "ld.shared.u32 %r0, [tile];"
#define COPY_FOR_MBARRIER                                                                          \
    IF_THREAD(0)                                                                                   \
    "mbarrier.init.shared.b64 [tile+8], 64; bar.sync 0;"                                           \
    "@%p0 cp.async.ca.shared.global [tile], [%out], 4; cp.async.mbarrier.arrive.shared.b64 "       \
    "[tile+8];"

/* Two blocks of two warps. Each pair is tried whichever of its threads happens to run first. */
static void test_races(void) {
    static const struct {
        const char *statements;
        bool races;
    } cases[] = {
        {IF_THREAD(0) WRITE IF_THREAD(40) READ, true},
        {IF_THREAD(40) WRITE IF_THREAD(0) READ, true},
        {IF_THREAD(0) WRITE "bar.sync 0;" IF_THREAD(40) READ, false},
        {IF_THREAD(0) WRITE IF_THREAD(1) READ, true},
        {IF_THREAD(0) WRITE "bar.warp.sync -1;" IF_THREAD(1) READ, false},
        {IF_THREAD(0) WRITE "bar.warp.sync -1;" IF_THREAD(40) READ, true},
        {READ "bar.warp.sync -1;" IF_THREAD(40) WRITE, true},
        {IF_THREAD(0) WRITE IF_THREAD(40) WRITE, true},
        {"st.shared.u32 [tile], 7;", false},
        {IF_THREAD(0) "st.shared.u16 [tile], 1;" IF_THREAD(40) "st.shared.u16 [tile+2], 2;", false},
        {"atom.global.add.u32 %r0, [%out], 1;", false},
        {IF_BLOCK(0) "st.global.u32 [%out], 5; bar.sync 0; red.global.add.u32 [%out], 1;", true},
        {"red.global.add.u32 [%out], 1; bar.sync 0;" IF_BLOCK(1) "ld.global.u32 %r0, [%out];",
         true},
        /* Handing data to another block takes a fence, and not only a flag. */
        {IF_BLOCK(0) "st.global.u32 [%out], 5; membar.gl; atom.global.add.u32 %r0, [%out+8], "
                     "1;" IF_BLOCK(1) "ld.global.u32 %r0, [%out];",
         false},
        {IF_BLOCK(0) "st.global.u32 [%out], 5; atom.global.add.u32 %r0, [%out+8], 1;" IF_BLOCK(
             1) "ld.global.u32 %r0, [%out];",
         true},
        {IF_BLOCK(0) "membar.gl; @%p0 st.global.u32 [%out], 5; atom.global.add.u32 %r0, [%out+8], "
                     "1;" IF_BLOCK(1) "ld.global.u32 %r0, [%out];",
         true},
        {"ld.global.u32 %r0, [%out]; atom.global.cas.b32 %r1, [%out], %r0, %t;", false},
        {COPY_FOR_MBARRIER "bar.sync 0;" READ, true},
        {COPY_FOR_MBARRIER "mbarrier.arrive.shared.b64 %d, [tile+8];"
                           "L: mbarrier.test_wait.shared.b64 %p2, [tile+8], %d; @!%p2 bra L;" READ,
         false},
        /* A thread that waits for a flag must let the one that sets it run. */
        {IF_THREAD(0) "st.shared.u32 [tile+4], 0; bar.sync 0;" IF_THREAD(40) WRITE
         "@%p0 membar.cta; @%p0 st.volatile.shared.u32 [tile+4], 1;"
         "L: ld.volatile.shared.u32 %r1, [tile+4]; setp.eq.u32 %p2, %r1, 0; @%p2 bra L;" READ,
         false},
        {IF_THREAD(0) "cp.async.ca.shared.global [tile], [%out], 4; cp.async.wait_group 0;"
                      "@%p0 " READ,
         true}, /* it was never committed */
        {IF_THREAD(0) "cp.async.ca.shared.global [tile], [%out], 4; cp.async.wait_all;"
                      "@%p0 " READ,
         false},
        {IF_THREAD(
             0) "cp.async.ca.shared.global [tile], [%out], 4; bar.sync 0; cp.async.wait_all;" READ,
         true},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        memset(words, 0, sizeof words);
        const call_findings found = run_statements(cases[i].statements, 64, words).found;
        EXPECT(found.stop.flaw == FLAW_NONE && (found.race.flaw == FLAW_RACE) == cases[i].races,
               cases[i].statements);
    }
}

static void test_what_stops_a_launch(void) {
    static const struct {
        const char *statements, *finding;
    } cases[] = {
        {"ld.shared.u32 %r0, [tile+-4];", "reads before the start of `tile`"},
        {"st.global.v2.u64 [%out+2048], {1, 2};", "writes past the end of `out`"},
        {"ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [tile+4];", "misaligned"},
        {"ld.global.u32 %r0, [0];", "a null pointer"},
        {"bar.sync 1, 96;", "too few threads reach a barrier"},
        {IF_THREAD(0) "ret; ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [tile];",
         "a matrix instruction"},
        {"L: bra L;", "over the time limit"},
        {"L: ld.volatile.global.u32 %r0, [%out]; bra L;", "a block that waits for a later one"},
        {"trap;", "a trap"},
        {"wmma.load.c.sync.aligned.row.m16n16k16.f16 {%r0, %r1, %r2, %r3}, [tile], 12;",
         "misaligned rows"},
        /* It is only slow, as long as it writes further on. */
        {"L: mov.u32 %r0, 0; M: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 9000; @%p0 bra M;"
         "st.global.u8 [%out], 1; add.u64 %out, %out, 1; bra L;",
         "still at work"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        EXPECT_TEXT(run_statements(cases[i].statements, 64, words).found.stop.finding.text,
                    cases[i].finding);
}

/* Only __syncthreads() must be reached on one line. */
static void test_barriers_on_two_lines(void) {
    static const char *const barriers[] = {"bar.sync", "barrier.sync.aligned", "barrier.sync"};
    for (int i = 0; i < COUNT_OF(barriers); i++) {
        const message both = message_of(".loc 1 1 1 setp.lt.u32 %%p0, %%t, 32; @%%p0 %s 0;"
                                        ".loc 1 2 1 @!%%p0 %s 0;",
                                        barriers[i], barriers[i]);
        EXPECT(run_statements(both.text, 64, words).found.stop.flaw ==
                   (i < 2 ? FLAW_BARRIER : FLAW_NONE),
               both.text);
    }
}

/* Every value comes back, and a value halfway to the next goes to the even one. */
static void test_format(type t) {
    for (uint64_t bits = 0; bits < 0xffff; bits++) {
        const double value = real_value(bits, t), next = real_value(bits + 1, t);
        if (isnan(value)) continue;
        EXPECT(real_bits(value, t, TO_NEAREST_EVEN) == bits, "a value of 16 bits");
        if (!isfinite(next) || bits == 0x7fff) continue;
        EXPECT(real_bits((value + next) / 2, t, TO_NEAREST_EVEN) == bits + bits % 2, "a tie");
        EXPECT(real_bits((value + next) / 2, t, TO_ZERO) == bits, "a tie");
    }
}

int main(void) {
    test_results();
    test_collectives();
    test_what_is_not_understood_is_never_run();
    test_races();
    test_what_stops_a_launch();
    test_barriers_on_two_lines();
    test_format((type){TYPE_FLOAT, 16});
    test_format((type){TYPE_BFLOAT, 16});
    return conclude();
}
