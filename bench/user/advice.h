/* What the interpreter's counts say of a kernel's speed. They are never turned into a time. */
#pragma once
#include "ptx/profile.h"

/* Bytes that the threads load and store, for each of the product's FMAs. */
double bytes_for_each_fma(const traffic of[DIRECTIONS], const problem *p);

/* Each line's traffic, and what to try next. */
void print_advice(const profile *counted, const problem *p);
