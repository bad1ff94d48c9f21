/* Reading a flag's list of names. */
#pragma once
#include "core/common.h"

/* Reads names between commas, in any letter case, into `picked` as indices among the known ones. A
 * repeat counts once. Returns how many there are, or 0 if any is unknown. */
int pick_names(const char *flag, const char *text, const char *const *known, int known_count,
               int *picked, message *why);
