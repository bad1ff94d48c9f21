/* Finding an NVIDIA GPU among a machine's PCI devices. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "expect.h"
#include "gpu/driver.h"

static void write_line(const char *path, const char *line) {
    FILE *file = fopen(path, "w");
    if (!EXPECT(file != NULL, path)) return;
    fprintf(file, "%s\n", line);
    fclose(file);
}

static bool is_found(const char *vendor, const char *class) {
    write_line("0000:01:00.0/vendor", vendor);
    write_line("0000:01:00.0/class", class);
    const bool found = lists_nvidia_gpu(".");
    remove("0000:01:00.0/vendor");
    remove("0000:01:00.0/class");
    return found;
}

int main(void) {
    char folder[] = "test-driver-XXXXXX";
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) return EXIT_FAILURE;
    mkdir("0000:01:00.0", 0777);
    EXPECT(is_found("0x10de", "0x030000"), "a card with a display");
    EXPECT(is_found("0x10de", "0x030200"), "a card without one");
    EXPECT(!is_found("0x10de", "0x060400"), "NVIDIA's bridge");
    EXPECT(!is_found("0x8086", "0x030000"), "another maker's GPU");
    EXPECT(!lists_nvidia_gpu("absent"), "no PCI bus");
    remove("0000:01:00.0");
    if (chdir("..") == 0) remove(folder);
    return conclude();
}
