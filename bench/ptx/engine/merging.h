/* ptxas turns shared accesses to adjacent floats into one wide access, which the PTX does not show.
 * It can when they are off one register, in one straight run of code. */
#pragma once
#include "ptx/engine/memory.h"

/* For each instruction, bit 3 + d says that there is such an access d floats away. To be freed. */
unsigned char *find_neighbours(const program *p);

/* The size of the access that the request becomes, or 0 if another instruction's stands for it. */
int merged_bytes(const step *s, const request *r);
