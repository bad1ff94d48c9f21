/* Seeded shapes of every proportion, which no kernel was tuned on. */
#pragma once
#include "shapes/list.h"

/* Fills an empty list from the defaults' seed. The same seed gives the same list everywhere. */
void draw_random_shapes(const problem *defaults, shape_list *list);
