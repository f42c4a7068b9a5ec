/* What a job uses each of its files for, so that no output replaces one that has another role.
 * Everything here is local, and for rank 0. */
#ifndef QUERN_DECK_ROLES_H
#define QUERN_DECK_ROLES_H

#include <quern/deck.h>

/* The roles of the language's own files. */
#define QN_ROLE_DECK "deck"
#define QN_ROLE_INCLUDED "included file"
#define QN_ROLE_INPUT "input file"
#define QN_ROLE_LOG "log"
#define QN_ROLE_PRINTED "printed file"

typedef enum { QN_FILE_READ, QN_FILE_REPLACED, QN_FILE_EXTENDED } qn_file_use;

/* All zeros is empty. */
typedef struct {
    struct qn_role_entry *entries;
    bool contested; /* something has been refused */
} qn_roles;

/* Notes a use of a file, under any of its names, or refuses it. `role` must outlive `roles`. If
 * `by_step`, a * in the name, or a % in a dump's, stands for any number. */
qn_status qn_roles_add(qn_roles *roles, const char *path, const char *role, qn_file_use use,
                       bool by_step) QN_MUST_CHECK;

bool qn_roles_is_printed(const qn_roles *roles, const char *path);

void qn_roles_free(qn_roles *roles);

#endif
