/* What a kernel uses of an SM. Only ptxas knows its registers, since PTX has as many as it likes.
 */
#pragma once
#include "ptx/parser/program.h"

typedef struct resources {
    int registers; /* a thread; 0 if ptxas did not say */
    int local_bytes, spill_bytes;
    int shared_bytes; /* static */
} resources;

/* From the output of ptxas -v, which scripts/compile links in. */
resources resources_of(const char *mangled_name, const program *p);
