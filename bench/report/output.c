#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "report/csv.h"
#include "shapes/text_file.h"

enum { APPEND = O_WRONLY | O_APPEND | O_CREAT, MOST_BYTES_AT_ONCE = 1 << 30 };

typedef struct csv_kind {
    void (*write_header)(FILE *out);
    bool (*is_one)(const char *text);
    const char *refusal;
} csv_kind;

static const csv_kind *kind_for(const char *command_name) {
    static const csv_kind results = {csv_result_header, csv_is_result,
                                     "does not start with a result's column names"},
                          counts = {csv_counts_header, csv_is_counts,
                                    "does not start with the column names of counts"},
                          verdicts = {csv_verdicts_header, csv_is_verdicts,
                                      "does not start with the column names of a check"};
    if (strcmp(command_name, "check") == 0) return &verdicts;
    return strcmp(command_name, "counts") == 0 ? &counts : &results;
}

static bool cannot_write(const output *out, message *why) {
    return explain(why, "cannot write %.300s: %s", out->path, strerror(errno));
}

/* A failure here shows when the file is opened. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash != NULL && slash[1] != '\0';
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool create(output *out) {
    make_folders(out->path);
    out->file = open(out->path, APPEND | O_EXCL, 0666);
    out->created = out->file >= 0;
    return out->created;
}

static void create_in_runs(output *out, const char *command_name) {
    char stamp[32];
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&now));
    snprintf(out->path, sizeof out->path, "runs/%s-%s.csv", command_name, stamp);
    for (int copy = 2; !create(out) && errno == EEXIST; copy++)
        snprintf(out->path, sizeof out->path, "runs/%s-%s-%d.csv", command_name, stamp, copy);
}

/* As with --out /dev/stdout. They must share one position, or the table would overwrite rows. */
static bool join_standard_stream(const output *out, const struct stat *file) {
    struct stat other;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fstat(stream, &other) == 0 && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return dup2(stream, out->file) >= 0;
    return false;
}

static bool refuse(const output *out, const char *reason, message *why) {
    return explain(why, "--out replaces only a result file, and %.200s %.100s. Give another name",
                   out->path, reason);
}

static bool copy_file(const char *path, int to) {
    const int from = open(path, O_RDONLY);
    if (from < 0) return false;
    ssize_t sent = 1;
    while (sent > 0) sent = sendfile(to, from, NULL, MOST_BYTES_AT_ONCE);
    close(from);
    return sent == 0 && fsync(to) == 0;
}

/* A copy, so that the file keeps its links and its owner. An older backup may be all that is left
 * of a good run, so the name is a new one. */
static bool back_up(output *out, mode_t mode, message *why) {
    snprintf(out->backup, sizeof out->backup, "%s.bak", out->path);
    int copy = open(out->backup, O_WRONLY | O_CREAT | O_EXCL, mode);
    for (int number = 2; copy < 0 && errno == EEXIST; number++) {
        snprintf(out->backup, sizeof out->backup, "%s.bak%d", out->path, number);
        copy = open(out->backup, O_WRONLY | O_CREAT | O_EXCL, mode);
    }
    const bool copied = copy >= 0 && copy_file(out->path, copy);
    if (!copied)
        explain(why, "cannot back up the earlier results to %.300s: %s", out->backup,
                strerror(errno));
    if (copy < 0) return false;
    close(copy);
    if (!copied) remove(out->backup);
    return copied;
}

static bool protect_contents(output *out, message *why) {
    struct stat facts;
    if (fstat(out->file, &facts) != 0) return cannot_write(out, why);
    if (S_ISBLK(facts.st_mode)) return refuse(out, "is a disk", why);
    out->is_regular = S_ISREG(facts.st_mode) && !join_standard_stream(out, &facts);
    if (!out->is_regular) return true;
    if (flock(out->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return explain(why, "another run is writing %.300s", out->path);

    message unread;
    char *text = read_text_file(out->path, &unread);
    if (text == NULL)
        return explain(why, "--out replaces only a result file. %.200s: %.150s", out->path,
                       unread.text);
    const bool is_blank = text[strspn(text, " \t\n")] == '\0', is_result = out->kind->is_one(text);
    free(text);
    if (is_result) return back_up(out, facts.st_mode & 0666, why);
    return is_blank || refuse(out, out->kind->refusal, why);
}

bool output_open(output *out, const char *path, const char *command_name, message *why) {
    *out = (output){.file = -1, .kind = kind_for(command_name)};
    if (path == NULL) {
        create_in_runs(out, command_name);
    } else {
        if (strlen(path) >= sizeof out->path)
            return explain(why, "--out is longer than %d bytes", PATH_MAX - 1);
        snprintf(out->path, sizeof out->path, "%s", path);
        if (!create(out) && errno == EEXIST) out->file = open(path, APPEND, 0666);
    }
    if (out->file < 0) return cannot_write(out, why);
    out->pending = open_memstream(&out->pending_text, &out->pending_bytes);
    if (out->pending != NULL ? protect_contents(out, why) : cannot_write(out, why)) {
        out->kind->write_header(out->pending);
        return true;
    }
    if (out->pending != NULL) fclose(out->pending);
    free(out->pending_text);
    close(out->file);
    return false;
}

static bool write_pending(output *out, message *why) {
    if (fflush(out->pending) != 0) return cannot_write(out, why);
    if (out->rows == 0 && out->is_regular) {
        if (ftruncate(out->file, 0) != 0) return cannot_write(out, why);
        out->replaced = out->backup[0] != '\0';
    }
    const off_t whole_rows_end = out->is_regular ? lseek(out->file, 0, SEEK_END) : 0;
    for (size_t done = 0; done < out->pending_bytes;) {
        const ssize_t written =
            write(out->file, out->pending_text + done, out->pending_bytes - done);
        if (written < 0) {
            cannot_write(out, why);
            if (out->is_regular && ftruncate(out->file, whole_rows_end) != 0)
                complain("the last row of %s is cut short", out->path);
            return false;
        }
        done += written;
    }
    out->rows += out->pending_rows;
    out->pending_rows = 0;
    return fseek(out->pending, 0, SEEK_SET) == 0 || cannot_write(out, why);
}

bool output_end_row(output *out, outcome of_row, message *why) {
    out->pending_rows++;
    const bool would_replace = out->backup[0] != '\0' && !out->replaced;
    return (would_replace && !has_run(of_row)) || write_pending(out, why);
}

bool output_row(output *out, const run_facts *run, const row *r, message *why) {
    csv_result(out->pending, run, r);
    return output_end_row(out, r->verdict.outcome, why);
}

void output_announce(const output *out) {
    printf("Wrote %d row%s to %s\n", out->rows, plural(out->rows), out->path);
}

bool output_close(output *out, bool ended_well, message *why) {
    fclose(out->pending);
    free(out->pending_text);
    /* Some file systems report a full disk only now. */
    const bool stored = !out->is_regular || fsync(out->file) == 0 || cannot_write(out, why);
    if (out->created && out->rows == 0) remove(out->path);
    if (out->replaced && !(ended_well && stored))
        complain("the earlier rows of %s are kept in %s", out->path, out->backup);
    else if (out->backup[0] != '\0')
        remove(out->backup);
    close(out->file);
    return stored;
}
