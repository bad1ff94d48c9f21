/* The command line. */
#pragma once
#include "shapes/load.h"
#include "shapes/sizes.h"

typedef enum command {
    COMMAND_SWEEP,
    COMMAND_LIST,
    COMMAND_INFO,
    COMMAND_CHECK,
    COMMAND_ONCE,
    COMMAND_ACCURACY,
    COMMAND_CALIBRATE,
    COMMAND_COUNTS,
    COMMAND_HOST_TIME,
    COMMAND_HELP,
    COMMAND_VERSION
} command;

/* Which of N and T to run, in order. */
typedef struct transposes {
    bool at[2];
    int count;
} transposes;

typedef struct batch_list {
    int at[64];
    int count;
} batch_list;

enum { MAX_USER_FILES = 256, DEFAULT_TIME_LIMIT = 10 };

/* What scripts/compile --keep-going leaves in place of a library that it could not make. */
#define FAILURE_ENDING ".failed"

typedef struct options {
    command command;
    const char *user_files[MAX_USER_FILES]; /* libraries from scripts/compile */
    int user_count;
    float time_limit;       /* for one call of theirs, in seconds */
    const char *kernels;    /* names between commas; NULL for the default set */
    const char *sizes_text; /* read last, since its meaning depends on the routine */
    size_list sizes;
    source_list sources; /* from --shapes; if there are any, they replace the sizes */
    shape_list shapes;
    batch_list batches;
    transposes transa, transb;
    epilogue_list epilogues;
    distribution_list inputs;
    problem common; /* all but the size, the batch, the transposes, the epilogue and the input */
    bool warm_cache, sustained, dry_run;
    int held_sms; /* by another stream, while calls are timed */
    int device;
    bool on_cpu;        /* users' files run on the interpreter alone */
    bool is_strict;     /* they may declare no limit, and no lower precision */
    bool within_limits; /* they are timed within limits that they do not declare */
    int random_shapes;
    float seconds;   /* of calibration; 0 for what suits the GPU */
    const char *out; /* NULL for a new file in runs/ */
} options;

extern const char usage[];

/* The sizes of the sweep and of `accuracy`, unless others are given. */
#define SWEEP_SIZES "128,256,512,768,1000,1024,1536,2048,3000,3072,4095,4096,6144,8192"
#define USER_SIZES "128:4096:x2"
#define BATCHED_SIZES "32:512:x2"
#define SGEMV_SIZES "256:16384:x2"
#define ACCURACY_SIZES                                                                             \
    "256x256x16,256x256x64,256x256x256,256x256x1024,256x256x4096,256x256x16384,256x256x65536,"     \
    "1024,2048,4096"

#define SHAPES_KERNELS "auto,auto-fast"

/* Reads the shape files too. Whatever the result, free_options() releases them. */
bool parse_options(int argc, const char *const *argv, options *chosen, message *why);
void free_options(options *chosen);

/* Whether users' files are tested, and nothing is timed. */
bool only_checks_files(const options *chosen);

/* Whether any problem is cublasLtMatmul's. */
bool has_epilogue(const options *chosen);

/* Every size or shape with every batch, pair of transposes, epilogue and input, which changes
 * fastest. */
int problem_count(const options *chosen);
problem problem_at(const options *chosen, int index);
