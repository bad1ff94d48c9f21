#include "report/check_origin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "gpu/gpu.h"
#include "report/csv.h"

static void write_transposes(FILE *out, const char *flag, const transposes *t) {
    if (t->count > 1 || t->at[0]) fprintf(out, " %s %s", flag, t->count > 1 ? "N,T" : "T");
}

static void write_problem_flags(FILE *out, const options *chosen) {
    const problem *p = &chosen->common;
    fprintf(out, " --sizes %s", chosen->sizes_text);
    if (!p->row_major) fputs(" --layout col", out);
    if (p->routine == ROUTINE_SGEMV)
        fprintf(out, " --routine sgemv --incx %d --incy %d", problem_incx(p), problem_incy(p));
    for (int i = 0; p->routine == ROUTINE_BATCHED && i < chosen->batches.count; i++)
        fprintf(out, "%s%d", i > 0 ? "," : " --batch ", chosen->batches.at[i]);
    write_transposes(out, "--transa", &chosen->transa);
    write_transposes(out, "--transb", &chosen->transb);
    if (p->alpha != 1) fprintf(out, " --alpha %.9g", p->alpha);
    if (p->beta != 0) fprintf(out, " --beta %.9g", p->beta);
    if (p->pad != 0) fprintf(out, " --pad %d", p->pad);
    if (p->offset != 0) fprintf(out, " --offset %d", p->offset);
    if (chosen->inputs.count == 1 && chosen->inputs.at[0] == INPUT_SIGNED) return;
    for (int i = 0; i < chosen->inputs.count; i++)
        fprintf(out, "%s%s", i > 0 ? "," : " --input ", input_names[chosen->inputs.at[i]]);
}

/* Those that can change a verdict or a count, each after a space. */
static void write_flags(FILE *out, const options *chosen) {
    if (chosen->sizes_text != NULL)
        write_problem_flags(out, chosen);
    else
        fprintf(out, " --random %d", chosen->random_shapes);
    if (chosen->common.seed != 1) fprintf(out, " --seed %" PRIu32, chosen->common.seed);
    if (chosen->time_limit != DEFAULT_TIME_LIMIT)
        fprintf(out, " --time-limit %g", chosen->time_limit);
    if (chosen->is_strict) fputs(" --strict", out);
    if (chosen->within_limits) fputs(" --within-limits", out);
    if (chosen->on_cpu && chosen->command == COMMAND_CHECK) fputs(" --device cpu", out);
}

void csv_check_origin(FILE *out, const options *chosen, const char *started) {
    char *flags = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&flags, &length);
    if (text != NULL) {
        write_flags(text, chosen);
        fclose(text);
    }
    csv_next_text(out, started);
    csv_next_text(out, version_text(installed_versions().runtime).text);
    csv_next_text(out, length > 0 ? flags + 1 : "");
    fputc('\n', out);
    free(flags);
}
