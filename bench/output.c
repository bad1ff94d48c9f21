#include "output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "csv.h"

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
    out->file = fopen(out->path, "wx");
    out->created = out->file != NULL;
    return out->created;
}

static bool create_in_runs(output *out, const char *command_name) {
    char stamp[32];
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&now));
    snprintf(out->path, sizeof out->path, "runs/%s-%s.csv", command_name, stamp);
    for (int copy = 2; !create(out) && errno == EEXIST; copy++)
        snprintf(out->path, sizeof out->path, "runs/%s-%s-%d.csv", command_name, stamp, copy);
    return out->created;
}

bool output_open(output *out, const char *path, const char *command_name, message *why) {
    *out = (output){.file = NULL};
    if (path == NULL) return create_in_runs(out, command_name) || cannot_write(out, why);
    if (strlen(path) >= sizeof out->path)
        return explain(why, "--out is longer than %d bytes", PATH_MAX - 1);
    snprintf(out->path, sizeof out->path, "%s", path);
    if (!create(out) && errno == EEXIST) out->file = fopen(path, "a");
    return out->file != NULL || cannot_write(out, why);
}

/* Not if it is a pipe, or a log that the shell opened, as with --out /dev/stdout. */
static bool empty_file(FILE *file) {
    struct stat mine, other;
    if (fstat(fileno(file), &mine) != 0) return false;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fstat(stream, &other) == 0 && other.st_dev == mine.st_dev &&
            other.st_ino == mine.st_ino)
            return true;
    return !S_ISREG(mine.st_mode) || ftruncate(fileno(file), 0) == 0;
}

bool output_row(output *out, const run_facts *run, const row *r, message *why) {
    if (out->rows == 0) {
        if (!empty_file(out->file)) return cannot_write(out, why);
        csv_result_header(out->file);
    }
    csv_result(out->file, run, r);
    if (fflush(out->file) != 0) return cannot_write(out, why);
    out->rows++;
    return true;
}

void output_close(output *out) {
    fclose(out->file);
    if (out->created && out->rows == 0) remove(out->path);
}
