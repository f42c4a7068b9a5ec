/* Lists of the things that a deck names: regions, computes, fixes, dumps and an app's own. Each
 * starts with a qn_named, and a list keeps the order of their definitions. All is local. */
#ifndef QUERN_SCRIPT_NAMES_H
#define QUERN_SCRIPT_NAMES_H

#include <quern/args.h>

QN_BEGIN_C

enum { QN_NAME_LIMIT = 64 }; /* bytes in an ID or a format, with the final zero */

typedef struct qn_named {
    struct qn_named *next;
    char name[QN_NAME_LIMIT];
} qn_named;

#define QN_EACH(type, item, list)                                                                  \
    for (type * (item) = (type *)(list); (item); (item) = (type *)((qn_named *)(item))->next)

/* Takes the ID of something new, in the manner of args.h. A `plain` one has only letters, digits
 * and underscores. */
void qn_arg_new_id(qn_args *args, const char *what, bool plain, char name[QN_NAME_LIMIT]);

/* Takes the ID of an item, and gives the item or, after a fault, NULL. */
void *qn_arg_named(qn_args *args, const char *what, qn_named *list);

/* NULL if there is none. */
void *qn_named_find(qn_named *list, const char *name);

/* Appends a copy of an item, which the list owns and `copy`, unless NULL, points to. Refuses a name
 * that is taken. */
qn_status qn_named_add(qn_named **list, const char *what, const void *item, size_t bytes,
                       void *copy) QN_MUST_CHECK;

/* Free one item or all, but nothing that they point to. */
void qn_named_remove(qn_named **list, void *item);
void qn_named_clear(qn_named **list);

/* Stores at `pointer` the address of zeroed host memory, which the caller frees. */
qn_status qn_calloc(const char *what, int64_t count, size_t bytes, void *pointer) QN_MUST_CHECK;

QN_END_C

#endif
