#include "gpu/driver.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY "libcuda.so.1"

/* The emulated GPU describes a machine of its own. */
#define REPLACEABLE __attribute__((weak))

static bool attribute_starts_with(const char *devices, const char *device, const char *attribute,
                                  const char *start) {
    char path[PATH_MAX], value[16];
    snprintf(path, sizeof path, "%s/%s/%s", devices, device, attribute);
    FILE *file = fopen(path, "r");
    if (file == NULL) return false;
    const bool read = fgets(value, sizeof value, file) != NULL;
    fclose(file);
    return read && strncmp(value, start, strlen(start)) == 0;
}

bool lists_nvidia_gpu(const char *devices) {
    const char *nvidia = "0x10de", *display_controller = "0x03";
    DIR *folder = opendir(devices);
    if (folder == NULL) return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder)) != NULL;)
        found = attribute_starts_with(devices, entry->d_name, "vendor", nvidia) &&
                attribute_starts_with(devices, entry->d_name, "class", display_controller);
    closedir(folder);
    return found;
}

REPLACEABLE bool has_nvidia_gpu(void) {
    return lists_nvidia_gpu("/sys/bus/pci/devices");
}

REPLACEABLE const char *driver_library_fault(void) {
    if (dlopen(LIBRARY, RTLD_NOW) != NULL) return LIBRARY " loads, but reports no CUDA version";
    const char *error = dlerror(); /* which starts with the library that is at fault */
    const bool is_missing = strncmp(error, LIBRARY ":", strlen(LIBRARY ":")) == 0 &&
                            strstr(error, strerror(ENOENT)) != NULL;
    return is_missing ? NULL : error;
}
