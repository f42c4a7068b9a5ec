/* What every part of md_comm shares. */
#ifndef MD_COMMON_H
#define MD_COMMON_H

#include <quern/args.h>
#include <quern/quern.h>

typedef struct md_state md_state;

enum {
    MD_TYPE_LIMIT = 1000, /* atom types count from 1 */
    MD_NAME_LIMIT = 64    /* bytes in an ID, a column name or a format, with the final zero */
};

/* Atom IDs and steps up to this are exact as doubles, which tables and formulas use. */
#define MD_COUNT_LIMIT (INT64_C(1) << 53)

#endif
