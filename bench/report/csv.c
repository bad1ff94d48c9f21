#include "report/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shapes/cells.h"

#define PROBLEM_COLUMNS                                                                            \
    "layout,transa,transb,m,n,k,input,alpha,beta,pad,offset,seed,routine,batch,incx,incy,calls"

void csv_text(FILE *out, const char *text) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted) fputc('"', out);
    if (text[0] != '\0' && strchr("=+-@\t\r", text[0]) != NULL)
        fputc('\'', out); /* not a formula */
    for (; *text != '\0'; text++) {
        if (*text == '"') fputc('"', out);
        fputc(*text, out);
    }
    if (quoted) fputc('"', out);
}

void csv_next_text(FILE *out, const char *text) {
    fputc(',', out);
    csv_text(out, text);
}

/* A figure that does not exist is an empty cell. */
static void next_figure(FILE *out, int digits, double value) {
    fputc(',', out);
    if (!isnan(value)) fprintf(out, "%.*g", digits, value);
}

static void problem_cells(FILE *out, const problem *p) {
    fprintf(out, "%s,%c,%c,%d,%d,%d,%s,%.9g,%.9g,%d,%d,%" PRIu32, layout_name(p), "NT"[p->transa],
            "NT"[p->transb], p->size.m, p->size.n, p->size.k, input_names[p->input], p->alpha,
            p->beta, p->pad, p->offset, p->seed);
    fprintf(out, ",%s,%d,%d,%d,%" PRId64, routine_names[p->routine], problem_batch(p),
            problem_incx(p), problem_incy(p), p->calls);
}

void csv_problem_header(FILE *out) {
    fputs(PROBLEM_COLUMNS ",epilogue\n", out);
}

void csv_problem(FILE *out, const problem *p) {
    problem_cells(out, p);
    csv_next_text(out, epilogue_names[p->epilogue]);
    fputc('\n', out);
}

void csv_counts_header(FILE *out) {
    fputs("kernel,math,m,n,k,outcome,global_load_requests,global_load_sectors,"
          "global_store_requests,global_store_sectors,ideal_sectors,shared_load_instructions,"
          "shared_load_wavefronts,shared_store_instructions,shared_store_wavefronts,"
          "ideal_wavefronts,global_bytes,shared_bytes,instructions,registers,spill_bytes,"
          "rungs_version,command,detail,defines,limits,started,runtime_version,flags\n",
          out);
}

void csv_verdicts_header(FILE *out) {
    fputs("file,defines,verdict,finding,other_findings,math,limits,limits_found,call,problems,"
          "run_on,note,rungs_version,command,gpu,started,runtime_version,flags\n",
          out);
}

void csv_result_header(FILE *out) {
    fputs("gpu,kernel,math," PROBLEM_COLUMNS ",cache,load,outcome,"
          "median_us,tflops,cublas_us,speedup,spread,cublas_spread,samples,sm_mhz,timing,"
          "rms_error,cublas_rms_error,worst_error,recomputed,chosen,plan,peak_tflops,peak_gbs,"
          "driver_version,runtime_version,cublas_version,curand_version,rungs_version,command,"
          "started,gpu_id,detail,code,gpu_arch,gpu_limits,tuning,held_sms,defines,"
          "limits,epilogue\n",
          out);
}

static bool has_columns(const char *text, const char *const *required, int count) {
    span start = span_of(text);
    take_text(&start, "\xEF\xBB\xBF");
    start.at += strspn(start.at, " \n");
    cells *names = allocate_array(1, sizeof *names);
    bool found = false;
    for (const char *delimiter = ",;\t"; *delimiter != '\0' && !found; delimiter++) {
        span rest = start;
        found = take_cells(&rest, *delimiter, names) == NULL;
        for (int i = 0; i < count; i++) found = found && has_cell(names, required[i]);
    }
    free(names);
    return found;
}

bool csv_is_result(const char *text) {
    /* Those that python/rungs/results/rows.py cannot do without. */
    static const char *const required[] = {"gpu", "kernel",  "math",   "m",      "n",
                                           "k",   "outcome", "tflops", "speedup"};
    return has_columns(text, required, COUNT_OF(required));
}

bool csv_is_counts(const char *text) {
    static const char *const required[] = {"kernel", "outcome", "global_load_sectors", "command"};
    return has_columns(text, required, COUNT_OF(required));
}

bool csv_is_verdicts(const char *text) {
    static const char *const required[] = {"file", "verdict", "finding", "command"};
    return has_columns(text, required, COUNT_OF(required));
}

static void timing_cells(FILE *out, const row *r) {
    if (r->verdict.outcome != OUTCOME_OK) {
        fputs(",,,,,,,,,", out);
        return;
    }
    const timing *t = &r->timing;
    next_figure(out, 7, t->kernel_us.median);
    next_figure(out, 5, tflops(&r->problem, t->kernel_us.median));
    next_figure(out, 7, t->baseline_us.median);
    next_figure(out, 5, speedup(t));
    next_figure(out, 2, t->kernel_us.spread);
    next_figure(out, 2, t->baseline_us.spread);
    fprintf(out, ",%d,%.0f,%s", t->samples, t->sm_mhz, t->blocked ? "blocked" : "unblocked");
}

void csv_result(FILE *out, const run_facts *run, const row *r) {
    csv_text(out, run->gpu_name);
    csv_next_text(out, r->who->name);
    csv_next_text(out, row_math(r));
    fputc(',', out);
    problem_cells(out, &r->problem);
    csv_next_text(out, run->warm_cache ? "warm" : "cold");
    csv_next_text(out, run->sustained ? "sustained" : "burst");
    csv_next_text(out, outcome_name(r->verdict.outcome));
    timing_cells(out, r);
    next_figure(out, 3, r->verdict.found.rms_error);
    next_figure(out, 3, r->baseline_rms_error);
    next_figure(out, 3, r->verdict.found.worst_error);
    next_figure(out, 4, r->verdict.found.recomputed);
    csv_next_text(out, r->verdict.found.chosen != NULL ? r->verdict.found.chosen : "");
    csv_next_text(out, r->verdict.found.plan);
    next_figure(out, 5, run->peak.fp32_tflops);
    next_figure(out, 5, run->peak.gbs);
    csv_next_text(out, version_text(run->versions.driver).text);
    csv_next_text(out, version_text(run->versions.runtime).text);
    csv_next_text(out, version_text(run->versions.cublas).text);
    csv_next_text(out, version_text(run->versions.curand).text);
    csv_next_text(out, rungs_version());
    csv_next_text(out, run->command);
    csv_next_text(out, run->started.text);
    csv_next_text(out, run->gpu_id);
    csv_next_text(out, r->verdict.detail.text);
    fprintf(out, ",sm_%d,sm_%d", run->code, run->capability);
    csv_next_text(out, run->limits);
    csv_next_text(out, run->tuning);
    fprintf(out, ",%d", run->held_sms);
    csv_next_text(out, r->who->defines != NULL ? r->who->defines : "");
    csv_next_text(out, r->who->limits != NULL ? r->who->limits : "");
    csv_next_text(out, epilogue_names[r->problem.epilogue]);
    fputc('\n', out);
}
