/* Which threads run next. */
#pragma once
#include "ptx/engine/launch.h"

/* Until all its threads have exited. */
void run_block(launch *l);
