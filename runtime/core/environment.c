#include "environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A list can never be freed, for a thread may be reading it. This tells leak checkers so. */
static __attribute__((used)) char **kept_list;

void qn_default_variable(const char *setting) {
    const size_t name_length = strcspn(setting, "=") + 1;
    char **const old = environ;
    size_t count = 0;
    for (; old && old[count]; count++)
        if (strncmp(old[count], setting, name_length) == 0) return;
    char **list = (char **)calloc(count + 2, sizeof *list);
    if (!list) return;
    for (size_t i = 0; i < count; i++) list[i] = old[i];
    list[count] = (char *)setting;
    kept_list = list;
    __atomic_store_n(&environ, list, __ATOMIC_RELEASE);
}
