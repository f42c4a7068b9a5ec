/* A table of 8 bytes a rank is lost in a rank's total, but stands out at the place that makes it.
 */
#include "counter.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>

/* Enough to see past the counter, and past the runtime's allocator or collective. */
enum { FRAMES = 9 };

typedef struct site {
    void *callers[FRAMES];
    site_kind kind;
    int64_t bytes;
    struct site *next;
} site;

static void *tree;
static site *newest;

static int by_callers(const void *a, const void *b) {
    return memcmp(a, b, sizeof(void *[FRAMES]));
}

void note_site(site_kind kind, int64_t bytes) {
    site here = {.kind = kind, .next = newest};
    backtrace(here.callers, FRAMES);
    site *const *found = tfind(&here, &tree, by_callers);
    if (!found) {
        newest = uncounted(1, sizeof *newest);
        *newest = here;
        found = tsearch(newest, &tree, by_callers);
        if (!found) abort();
    }
    if (bytes > (*found)->bytes) (*found)->bytes = bytes;
}

/* Callers are offsets in the program, as addr2line takes them. */
void print_sites(FILE *file) {
    Dl_info program, frame;
    dladdr(&tree, &program);
    fprintf(file, "[");
    for (const site *one = newest; one; one = one->next) {
        fprintf(file, "\n[\"%s\", %" PRId64 ", \"",
                one->kind == ALLOCATION ? "allocation" : "collective", one->bytes);
        for (int f = 1; f < FRAMES; f++)
            if (dladdr(one->callers[f], &frame) && frame.dli_fbase == program.dli_fbase)
                fprintf(file, "%#tx ", (char *)one->callers[f] - (char *)program.dli_fbase - 1);
        fprintf(file, "\"]%s", one->next ? "," : "");
    }
    fprintf(file, "]");
}
