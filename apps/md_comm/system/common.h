/* What every layer of md_comm shares. A function that takes a layer's struct is collective unless
 * it says otherwise. Views belong to the executor, which frees those that a failure leaves behind.
 */
#ifndef MD_SYSTEM_COMMON_H
#define MD_SYSTEM_COMMON_H

#include <quern/quern.h>
#include <quern/script/names.h>

typedef struct md_system md_system;

enum { MD_TYPE_LIMIT = 1000 }; /* atom types count from 1 */

/* Atom IDs and steps up to this are exact as doubles, which tables and formulas use. */
#define MD_COUNT_LIMIT (INT64_C(1) << 53)

#endif
