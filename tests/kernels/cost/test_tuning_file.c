/* Reading and writing the text of a tuning. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "api/tunings.h"
#include "core/common.h"
#include "cost/tuning_file.h"
#include "expect.h"

#define HEADER "rungs-tuning 1\ncard = A card\ncode = sm_80\nsms = 108\nshared_bytes = 1024\n"

static rungs_tuning guesses, read_back;
static rungs_parse_error error;
static uint64_t state = 1;

static bool parse(const char *text, size_t bytes) {
    read_back = guesses;
    return rungs_parse_tuning(text, bytes, &read_back, &error);
}

static char *text_of(const rungs_tuning *tuning) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    if (stream == NULL) abort();
    EXPECT(rungs_write_tuning(tuning, stream), "writing");
    fclose(stream);
    return text;
}

static char *random_text(void) {
    static rungs_tuning made;
    made = guesses;
    made.card = (rungs_card){"NVIDIA [A] = B", 86, 82, 101376};
    for (rungs_section *s = made.sections; s < made.sections + made.count; s++) {
        s->is_measured = random_below(&state, 3) == 0 || s->kernel == NULL;
        s->is_dominated = random_below(&state, 2);
        for (int i = 0; i < rungs_value_count(s->model); i++)
            s->values[i] = exp(random_below(&state, 4000) / 100.0 - 20);
    }
    char *text = text_of(&made);
    EXPECT(parse(text, strlen(text)), error.text);
    for (int i = 0; i < made.count; i++) {
        const rungs_section *got = &read_back.sections[i];
        const rungs_section *want = got->is_measured ? &made.sections[i] : &guesses.sections[i];
        EXPECT(got->is_measured == made.sections[i].is_measured &&
                   got->is_dominated == want->is_dominated,
               got->model->name);
        for (int v = 0; v < rungs_value_count(got->model); v++)
            EXPECT(fabs(got->values[v] / want->values[v] - 1) < 1e-4, got->model->name);
    }
    return text;
}

static void expect_same(const char *saved, const char *clean) {
    EXPECT(parse(saved, strlen(saved)), error.text);
    char *again = text_of(&read_back);
    EXPECT(strcmp(again, clean) == 0, "the same tuning");
    free(again);
}

static void test_as_people_save_it(const char *text) {
    static const char *const endings[] = {"\r\n",         "\r",     " \t\n",
                                          " # a = [b]\n", "\n\n  ", "\n#end\r\n"};
    char *saved = allocate_array(strlen(text) + 1, 12), *to = stpcpy(saved, "\xEF\xBB\xBF");
    for (const char *from = text; from[1] != '\0'; from++) { /* with no last newline */
        if (*from == '\n')
            to = stpcpy(to, endings[random_below(&state, COUNT_OF(endings))]);
        else
            *to++ = *from;
    }
    *to = '\0';
    expect_same(saved, text);
    free(saved);
}

static void test_damage(char *text) {
    const int bytes = (int)strlen(text), body = (int)(strstr(text, "\n[") - text);
    for (int i = 0; i < 10; i++) {
        EXPECT(!parse(text, random_below(&state, bytes - 1)), "any file that is cut short");
        const int at = body + random_below(&state, bytes - body);
        int line = 1;
        for (int j = 0; j < at; j++) line += text[j] == '\n';
        const char kept = text[at];
        text[at] = "\0\xff?!"[i % 4];
        EXPECT(!parse(text, bytes) && error.line == line, error.text);
        text[at] = (char)random_below(&state, 256);
        parse(text, bytes); /* the sanitizers watch */
        text[at] = kept;
    }
}

static void test_errors(void) {
    static const struct {
        const char *text, *said;
        int line;
    } cases[] = {
        {"", "empty", 1},
        {"m,n,k\n", "not a tuning file", 1},
        {"rungs-tuning 2\n?", "has version 2", 1},
        {"rungs-tuning 1\ncard = A\nend", "\"code = ...\" is missing", 3},
        {"rungs-tuning 1\ncode = 80", "like sm_80", 2},
        {"rungs-tuning 1\r\n\r\rcode = 80", "like sm_80", 4},
        {"rungs-tuning 1\nsms = 99999999999", "a whole number", 2},
        {HEADER "sms = 1", "sms is given twice", 6},
        {HEADER "start_us = 1", "nothing about a card", 6},
        {HEADER "[sliced]\n[sliced]", "[sliced] is given twice", 7},
        {HEADER "[sliced]\nstart_us = 1\nstart_us = 1", "start_us is given twice", 8},
        {HEADER "[sliced]\nstart_us = 1,5", "must be a number", 7},
        {HEADER "[sliced]\nstart_us = 0", "must be a number", 7},
        {HEADER "[sliced]\nstart_us = nan", "must be a number", 7},
        {HEADER "[sliced]\nstart_us =", "is not NAME = VALUE", 7},
        {HEADER "[sliced]\nautomatic = 0", "yes or no", 7},
        {HEADER "end\n" HEADER, "more after", 7},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        EXPECT(!parse(cases[i].text, strlen(cases[i].text)) && error.line == cases[i].line,
               cases[i].text);
        EXPECT_TEXT(error.text, cases[i].said);
    }
}

/* Version 1 as another release wrote it, with names that this one lacks. It must always open. */
static void test_another_release(void) {
    static const char text[] = HEADER "names = 00000000\n[gone]\nautomatic = no\nx = 1\n[cublas]\n"
                                      "gone = 2\n9x9.speed = 3\nstore_cycles = 4.5\nend\n";
    EXPECT(parse(text, strlen(text)), error.text);
    const double *values = read_back.sections[read_back.count - 1].values,
                 *guessed = guesses.sections[guesses.count - 1].values;
    EXPECT(values[0] == 4.5 && values[1] == guessed[1], "only what it names changes");
}

/* The build makes this locale, if the machine has its source. */
static void test_decimal_comma(const char *text) {
    if (setlocale(LC_ALL, "de_DE.UTF-8") == NULL) {
        puts("There is no locale with a decimal comma, so none was tried.");
        return;
    }
    expect_same(text, text);
    EXPECT(strcmp(message_of("%.1f", 0.5).text, "0,5") == 0, "the program keeps its locale");
    setlocale(LC_ALL, "C");
}

int main(void) {
    rungs_guess_tuning(&guesses);
    test_errors();
    test_another_release();
    for (int i = 0; i < 20; i++) {
        char *text = random_text();
        test_as_people_save_it(text);
        test_damage(text);
        if (i == 0) test_decimal_comma(text);
        free(text);
    }
    return conclude();
}
