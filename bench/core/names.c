/* Reading a flag's list of names. */
#include <string.h>
#include <strings.h>

#include "core/common.h"

static int find(const char *const *known, int count, const char *name, size_t length) {
    for (int i = 0; i < count; i++)
        if (strlen(known[i]) == length && strncasecmp(known[i], name, length) == 0) return i;
    return -1;
}

int pick_names(const char *flag, const char *text, const char *const *known, int known_count,
               int *picked, message *why) {
    int count = 0;
    for (const char *name = text;; name++) {
        name += strspn(name, " ");
        const char *end = name + strcspn(name, ",");
        size_t length = end - name;
        while (length > 0 && name[length - 1] == ' ') length--;
        const int found = find(known, known_count, name, length);
        if (found < 0) {
            explain(why, "%s: \"%.*s\" is not one of", flag, length < 60 ? (int)length : 60, name);
            for (int i = 0; i < known_count; i++)
                *why = message_of("%s%s %s", why->text, i > 0 ? "," : "", known[i]);
            return 0;
        }
        bool repeated = false;
        for (int i = 0; i < count; i++) repeated |= picked[i] == found;
        if (!repeated) picked[count++] = found;
        if (*end == '\0') return count;
        name = end;
    }
}
