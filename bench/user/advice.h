/* What the interpreter's counts say of a kernel's speed. They are never turned into a time. */
#pragma once
#include "ptx/profile.h"

/* Each line's traffic, and what to try next. */
void print_advice(const profile *counted, const problem *p);
