#include "core/distributions.h"

#include <strings.h>

#include "core/names.h"

const char *const input_names[INPUT_FAMILIES] = {
    "signed", "positive",  "normal", "log-normal", "softmax",   "graded", "graded-rows", "outlier",
    "sparse", "subnormal", "huge",   "non-finite", "scattered", "ramp",   "zeros"};

static family_list families_before(input_family end) {
    family_list families = {.count = 0};
    for (input_family f = INPUT_SIGNED; f < end; f++) families.at[families.count++] = f;
    return families;
}

family_list random_families(void) {
    return families_before(INPUT_RAMP);
}

bool parse_families(const char *text, family_list *families, message *why) {
    *families = families_before(INPUT_FAMILIES);
    if (strcasecmp(text, "all") == 0) return true;
    int picked[INPUT_FAMILIES];
    families->count = pick_names("--input", text, input_names, INPUT_FAMILIES, picked, why);
    for (int i = 0; i < families->count; i++) families->at[i] = (input_family)picked[i];
    return families->count > 0;
}
