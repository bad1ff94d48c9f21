/* What every part of the harness shares: exit codes, outcomes, and messages for the user. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For the small functions that both C and device code call. */
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum exit_code {
    EXIT_OK = 0,
    EXIT_WRONG = 1, /* a kernel was wrong, or something failed */
    EXIT_USAGE = 2,
    EXIT_NO_GPU = 3,       /* or no driver */
    EXIT_UNUSABLE_GPU = 4, /* there is a driver, but it or the GPU does not work */
    EXIT_NO_VERDICT = 5,   /* the CPU interpreter cannot run a user's file */
    EXIT_INTERRUPTED = 130
};

typedef enum outcome {
    OUTCOME_OK,
    OUTCOME_WRONG,
    OUTCOME_FAILED,
    OUTCOME_UNSUPPORTED,
    OUTCOME_SKIPPED
} outcome;
enum { OUTCOMES = OUTCOME_SKIPPED + 1 };

typedef struct message {
    char text[400];
} message;

/* How a call went. Unless the outcome is OUTCOME_OK, there is a reason. */
typedef struct call_status {
    enum outcome outcome;
    const char *reason;
} call_status;

const char *outcome_name(outcome value);

static inline bool is_fault(outcome value) {
    return value == OUTCOME_WRONG || value == OUTCOME_FAILED;
}

/* Whether the kernel was tried, and not skipped or unsupported. */
static inline bool has_run(outcome value) {
    return value == OUTCOME_OK || is_fault(value);
}

/* A NULL reason is no failure. */
static inline call_status failed_if(const char *reason) {
    const call_status result = {reason == NULL ? OUTCOME_OK : OUTCOME_FAILED, reason};
    return result;
}

static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

/* As printf would write it, cut short if it does not fit. */
message message_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes the message and returns false, for `return explain(why, ...)`. */
bool explain(message *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `joint` comes first, unless the message is empty. */
void append_text(message *to, const char *joint, const char *more);

/* The date and time, as in ISO 8601. */
message utc_now(void);

bool ends_with(const char *word, const char *ending);

/* Prints one line to stderr, under the program's name. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads names between commas, in any letter case, into `picked` as indices among the known ones. A
 * repeat counts once. Returns how many there are, or 0 if any is unknown. */
int pick_names(const char *flag, const char *text, const char *const *known, int known_count,
               int *picked, message *why);

/* Never NULL: they end the program if the host has no memory left. */
void *allocate_array(size_t count, size_t size);
void *allocate_zeros(size_t count, size_t size);
void *resize_array(void *array, size_t count, size_t size);

/* On a clock that never goes back. */
double seconds_now(void);

/* After catch_interrupts(), the first Ctrl-C only makes interrupted() true. */
void catch_interrupts(void);
bool interrupted(void);

/* SplitMix64's finaliser (Steele, Lea and Flood): consecutive inputs give unrelated outputs. */
HOST_DEVICE static inline uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

/* The next of a seeded sequence, from 0 to limit - 1. */
HOST_DEVICE static inline int random_below(uint64_t *state, int limit) {
    *state += UINT64_C(0x9E3779B97F4A7C15);
    return (int)(scramble(*state) % (uint64_t)limit);
}
