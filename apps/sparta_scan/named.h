/* Lists of the things that a deck names: regions, wall models, computes, fixes and dumps. Each
 * starts with a `named`, and the list keeps the order in which they were defined. */
#ifndef SPARTA_SCAN_NAMED_H
#define SPARTA_SCAN_NAMED_H

#include "gas/gas.h"

typedef struct named {
    struct named *next;
    char name[NAME_SIZE];
} named;

#define EACH_NAMED(type, item, list)                                                               \
    for (type * (item) = (type *)(list); (item); (item) = (type *)((named *)(item))->next)

/* Takes a name for something new. */
void named_arg(qn_args *args, const char *what, char name[NAME_SIZE]);

/* NULL if there is none. */
void *named_find(named *list, const char *name);

/* Takes the name of an item, and gives the item or, after a fault, NULL. */
void *named_arg_existing(named *list, qn_args *args, const char *what);

/* Appends a zeroed item of `bytes` bytes, which the list owns. Refuses a name that is taken. */
qn_status named_add(named **list, const char *what, const char *name, size_t bytes,
                    void **item) QN_MUST_CHECK;

/* Frees an item, but nothing that it points to. */
void named_remove(named **list, void *item);

/* Zeroed host memory, which the caller frees. */
qn_status allocate(const char *what, int64_t count, size_t bytes, void **block) QN_MUST_CHECK;

#endif
