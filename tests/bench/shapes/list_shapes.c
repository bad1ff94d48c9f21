/* For test_integers.py: reads texts that each end in NUL, and prints the shapes of each on a line,
 * or why it was refused. */
#include <stdlib.h>

#include "shape_listing.h"

int main(void) {
    char *text = NULL;
    size_t room = 0;
    while (getdelim(&text, &room, '\0', stdin) > 0) puts(parse(text) ? listing().text : why.text);
    free(text);
    shape_list_free(&list);
    return 0;
}
